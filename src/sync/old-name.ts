import type { Agent } from "../agents/agent.ts";
import { titlesOf } from "../agents/profile.ts";
import { tableId } from "../base/base.ts";
import { recordOf } from "../base/record-file.ts";
import { fromFields, isRestriction } from "../model/fields.ts";
import { toolsUncovered } from "../model/server.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import { copyPin, follow } from "../planning/follow.ts";
import { renameInGroups } from "../planning/groups.ts";
import type { Rename } from "./renames.ts";
import { removeFrom, type ServerResult, type ServerSyncOptions, syncServer } from "./server-sync.ts";

/** An agent with the new name must not get the old one too, from a fallback that has not followed. A skip keeps it out. */
function keepOldNameOut(draft: Draft, { old, renamed }: Rename, copiedTo: readonly Agent[]): void {
  const { workspace } = draft;
  const fallbacks = [...old.deleters, ...copiedTo].flatMap(
    (agent) => workspace.configuration(agent).fallback ?? [],
  );
  const reason = `it keeps this name until it can follow the rename to ${renamed.name}`;
  for (const { entry } of old.sides.filter((side) => !copiedTo.includes(side.entry.agent))) {
    if (fallbacks.some(({ table }) => workspace.isSameTable(table, entry.table)))
      draft.skip(targetOf(entry), { code: "renamed", reason, isExpected: true });
  }
}

/** Whether the new name hides a tool that was hidden before, and that one of the old entries had stopped hiding. */
function undoesLift({ old: { base, sides }, formerEntries }: Rename): boolean {
  return formerEntries.some(({ server, table }) => {
    const wasRestricted = [...(base.tables.get(tableId(table))?.keys() ?? [])].some(isRestriction);
    return (
      server &&
      wasRestricted &&
      sides.some(({ fields }) => toolsUncovered(server, fromFields(fields)).length > 0)
    );
  });
}

/** Settles a renamed server's old name, once the new one has been `copiedTo` some agents. */
export function syncOldName(
  draft: Draft,
  rename: Rename,
  copiedTo: readonly Agent[],
  options: ServerSyncOptions,
): ServerResult {
  const { old, renamed, kind } = rename;
  const { scope, name } = old;
  // After the first sync that sees a rename, the new name's pin and switches are the user's to change.
  const isFirstSight = !recordOf(draft.workspace, scope).hasServer(renamed.name);
  // The new name was synced in the old one's agents. Without their pin, the next sync would copy it to the rest.
  if (isFirstSight || copiedTo.length > 0) copyPin(draft, scope, name, renamed.name);
  const renamers = [
    ...(kind === "plain" ? copiedTo : []),
    ...(isFirstSight ? old.deleters.filter(options.mayWrite) : []),
  ];
  for (const following of renamers.flatMap((agent) => rename.followingsOf(agent))) follow(draft, following);
  if (kind === "likely" && copiedTo.length > 0) {
    draft.notes.add(`${renamed.name} seems to replace ${name}, so it has the same restrictions.`);
  }
  // Pruning the old name of a server that could not follow would lose what held it back, such as its being off.
  const waiting = { ...options, onDeletion: undefined, waitsFor: renamed.name };
  // An entry that works in one agent only is never copied, so there is nothing to wait for.
  const waits = copiedTo.length === 0 && renamed.sides.length > 0;
  if (kind !== "plain") return syncServer(draft, old, waits ? waiting : options);
  keepOldNameOut(draft, rename, copiedTo);
  if (copiedTo.length === 0) return {};
  removeFrom(draft, old, copiedTo);
  draft.defer((after) => renameInGroups(draft, name, renamed.name, [scope], after));
  draft.notes.add(
    `${name} was deleted from ${titlesOf(old.deleters)}, and ${renamed.name} runs the same. That counts as a rename, so its restrictions stay.`,
  );
  const returned = old.deleters.filter((agent) => copiedTo.includes(agent));
  if (returned.length > 0)
    draft.notes.add([
      `${renamed.name} goes to ${titlesOf(returned)} too, where ${name} was deleted;`,
      { step: "remove", name: renamed.name, agents: returned.map(({ id }) => id), scope },
      "there.",
    ]);
  if (undoesLift(rename))
    draft.notes.add([
      `${renamed.name} hides a tool that was no longer hidden in every entry of ${name};`,
      { step: "reset-filter", name: renamed.name },
    ]);
  if (old.entries.every(({ agent, server }) => !server || copiedTo.includes(agent)))
    draft.defer((after) => draft.dropPin(scope, name, after));
  return { settledDeletion: "pruned" };
}
