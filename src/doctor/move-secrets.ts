import { KEYCHAIN, openSecretStore } from "../credentials/secret-store.ts";
import { literalSecretsOf } from "../model/describe.ts";
import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { secretNameFor } from "../model/secret-names.ts";
import type { Server } from "../model/server.ts";
import { stillHolds, withStoredSecret } from "../model/with-value.ts";
import { listOf } from "../model/words.ts";
import type { Draft, PutOptions, Target } from "../planning/draft.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";

/** With a `server`, that is what the entry becomes, in place of what it is now. */
export interface SecretMove extends Target {
  readonly server?: Server;
  readonly options?: PutOptions;
}

/** Plans `${secret:NAME}` in place of each literal secret. Returns what must be stored, and stores nothing. */
export async function moveSecrets(
  draft: Draft,
  targets: readonly SecretMove[],
): Promise<Map<string, string>> {
  const toStore = new Map<string, string>();
  if (targets.length === 0) return toStore;
  const store = await openSecretStore(draft.workspace.host);
  const names = new Map<string, string>();
  const claimed = new Set<string>();
  const freeName = async (wanted: string, secret: string): Promise<string> => {
    for (let suffix = 1; !names.has(secret); suffix++) {
      const name = suffix === 1 ? wanted : `${wanted}_${suffix}`;
      if (claimed.has(name) || ((await store.get(name)) ?? secret) !== secret) continue;
      names.set(secret, name);
      claimed.add(name);
    }
    return names.get(secret) as string;
  };

  const entries = new Map(targets.map((at) => [draft.workspace.entry(at.agent, at.scope, at.name), at]));
  for (const [entry, target] of entries) {
    let server = target.server ?? (entry && serverToEdit(draft.workspace, entry));
    if (!server) continue;
    const moved = new Map<string, string>();
    // The longest first: one match may lie inside another.
    for (const found of literalSecretsOf(server).sort((a, b) => b.secret.length - a.secret.length)) {
      if (!stillHolds(server, found)) continue;
      const name = await freeName(secretNameFor(target.name, server, found), found.secret);
      server = withStoredSecret(server, found, name);
      moved.set(name, found.secret);
    }
    const forgetsOldValues = !!entry?.server && literalSecretsOf(entry.server).length > 0;
    if (!draft.put(target, server, { ...target.options, forgetsOldValues })) continue;
    for (const [name, secret] of moved) toStore.set(name, secret);
  }
  for (const name of toStore.keys()) draft.storedSecrets.add(name);
  if (toStore.size > 0) {
    const isForTeam = targets.some(({ scope }) => scope === "project");
    const others = isForTeam ? "Others who use the project" : "Your other machines";
    const how = store.location === KEYCHAIN ? "" : ", unencrypted, as no keychain is in use";
    const verb = toStore.size > 1 ? "go" : "goes";
    draft.notes.add(
      `${listOf(toStore.keys())} ${verb} into ${store.location}${how}. ${others} need \`mcpctl secret set\`.`,
    );
  }
  return toStore;
}

/** The files are about to lose these values, so each is read back. */
export async function storeSecrets(host: Host, secrets: ReadonlyMap<string, string>): Promise<void> {
  if (secrets.size === 0) return;
  const store = await openSecretStore(host);
  for (const [name, value] of secrets) {
    if ((await store.get(name)) === undefined) await store.set(name, value);
    if ((await store.get(name)) !== value)
      throw new UserError(
        "secret-store",
        `the secret ${name} could not be stored; no file was changed`,
        "Run the command again.",
      );
  }
}
