import { openSecretStore } from "../../credentials/secret-store.ts";
import { literalSecretsOf } from "../../model/describe.ts";
import { secretNameFor } from "../../model/secret-names.ts";
import { labelOf } from "../../model/server.ts";
import { stillHolds, withStoredSecret } from "../../model/with-value.ts";
import type { Addition } from "../../operations/addition.ts";
import { bridgeCredentials } from "../../operations/bridge-entry.ts";
import { secretLocation } from "../output/secret-location.ts";
import { confirm } from "../prompts/ask.ts";
import type { Session } from "../session.ts";

/** Resolves to the secret's name in the store, or undefined if the user declines. Nothing stored is replaced. */
export async function offerSecret(
  session: Session,
  explanation: string,
  wanted: string,
  value: string,
): Promise<string | undefined> {
  const store = await openSecretStore(session.host);
  let name = wanted;
  let held = await store.get(name);
  for (let suffix = 2; held !== undefined && held !== value; suffix++) {
    name = `${wanted}_${suffix}`;
    held = await store.get(name);
  }
  session.terminal.warn(session.terminal.prose([explanation], "stderr"));
  if (!(await confirm(`Keep it in the secret store, as ${name}?`, true))) return undefined;
  if (held === undefined) await store.set(name, value);
  session.terminal.warn(
    session.terminal.prose([`${name} is in ${secretLocation(session, store.location)}.`], "stderr"),
  );
  return name;
}

/** Asks about each literal secret, and returns the addition with references in place of those stored. */
export async function offerToStore(session: Session, addition: Addition): Promise<Addition> {
  const { name, original } = addition;
  let { server } = addition;
  // The launcher, which reads the store, cannot stand in for an agent's own sign-in.
  if (!server || original?.agentOnlyReason) return addition;
  const answers = new Map<string, string | undefined>();
  for (const found of literalSecretsOf(server).sort((a, b) => b.secret.length - a.secret.length)) {
    const { secret } = found;
    if (!stillHolds(server, found)) continue;
    if (!answers.has(secret)) {
      const explanation = `${name}: ${labelOf(found)} looks like a secret.`;
      answers.set(
        secret,
        await offerSecret(session, explanation, secretNameFor(name, server, found), secret),
      );
    }
    const stored = answers.get(secret);
    if (stored) server = withStoredSecret(server, found, stored);
  }
  const result = server;
  return { ...addition, server: result, serverFor: () => result };
}

/** The store's names for the shell's credentials, for an agent that does not see the shell. */
export async function storedCredentials(session: Session, mayAsk: boolean): Promise<Map<string, string>> {
  const stored = new Map<string, string>();
  for (const variable of bridgeCredentials(session.host)) {
    const explanation = `${variable} is set in this shell, which a desktop app does not see.`;
    const name = mayAsk
      ? await offerSecret(session, explanation, variable, session.host.env[variable] as string)
      : (await (await openSecretStore(session.host)).names()).find((known) => known === variable);
    if (name) stored.set(variable, name);
  }
  return stored;
}
