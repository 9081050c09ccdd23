import { planAdd } from "../../operations/add.ts";
import type { Addition, AddOptions } from "../../operations/addition.ts";
import { planEdit } from "../../operations/edit-entries.ts";
import { withStoredVariables } from "../../operations/stored-secrets.ts";
import type { WritePolicy } from "../../planning/draft.ts";
import { describeMangling } from "../../planning/mangling-guard.ts";
import type { Skip } from "../../planning/outcome.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { offerSecret } from "../adding/secret-offers.ts";
import { carryOut } from "../carry-out.ts";
import type { FocusOptions, WriteOptions } from "../options.ts";
import type { Session } from "../session.ts";

/** Asks about each variable that caused a skip. Resolves to the secrets' names, by variable. */
async function storeMangled(session: Session, { name, mangling }: Skip): Promise<Map<string, string>> {
  const stored = new Map<string, string>();
  if (!mangling) return stored;
  for (const variable of mangling.variables) {
    const problem = describeMangling({ ...mangling, variables: [variable] });
    const explanation = `${name}: ${problem}. Every agent's entry can read it from the secret store instead.`;
    const secret = await offerSecret(session, explanation, variable, session.host.env[variable] as string);
    if (secret) stored.set(variable, secret);
  }
  return stored;
}

/** For `add`: the addition, with the secret store in place of each such variable that the user has stored. */
export async function offerStoreForAddition(
  session: Session,
  options: AddOptions,
  addition: Addition,
): Promise<Addition> {
  const { server, original } = addition;
  // The launcher, which reads the store, cannot stand in for an agent's own sign-in.
  if (!server || original?.agentOnlyReason) return addition;
  const skip = planAdd(new Workspace(session.host), [addition], options).skipped.find(
    ({ mangling }) => mangling,
  );
  if (!skip) return addition;
  const stored = await storeMangled(session, skip);
  if (stored.size === 0) return addition;
  const result = withStoredVariables(server, stored);
  return { ...addition, server: result, serverFor: () => result };
}

/**
 * For `sync`, before it plans: where it would skip an agent for such a variable, the entries that use the
 * variable change to the secret store, and the sync then spreads that. `skipsOf` previews the sync.
 */
export async function offerStoreBeforeSync(
  session: Session,
  options: FocusOptions & WriteOptions & WritePolicy,
  skipsOf: (workspace: Workspace) => readonly Skip[],
): Promise<void> {
  // The store needs the launcher, in the entries of agents that --agent may have left out.
  if (options.nativeOnly || options.agent) return;
  for (const skip of skipsOf(new Workspace(session.host))) {
    const { name, scope } = skip;
    const stored = await storeMangled(session, skip);
    if (stored.size === 0) continue;
    await carryOut(session, options, {
      title: `sync ${name} from the secret store`,
      plan: (current) => planEdit(current, name, { scope }, (server) => withStoredVariables(server, stored)),
    });
  }
}
