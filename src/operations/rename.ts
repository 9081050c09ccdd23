import type { Agent } from "../agents/agent.ts";
import { covers } from "../agents/approval.ts";
import { isOff, toolsBeyond } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import type { Mention } from "../agents/mention.ts";
import { assertUsableName } from "../agents/names.ts";
import { titlesOf } from "../agents/profile.ts";
import { applyEdits } from "../formats/apply.ts";
import { UserError } from "../model/errors.ts";
import { isLaunchField } from "../model/fields.ts";
import { type DataObject, isObject, sameValue, type Value, valueAt } from "../model/json.ts";
import type { Refusal } from "../model/refusal.ts";
import { narrowed, type Scope, type Server, type ToolFilter } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { Draft, targetOf } from "../planning/draft.ts";
import { abandon, finish } from "../planning/finish.ts";
import { follow } from "../planning/follow.ts";
import { followRename, refuseToLose } from "../planning/followings.ts";
import { renameInGroups } from "../planning/groups.ts";
import { approvalsOf, mentionsOf, withdrawing } from "../planning/mentions.ts";
import { refuseLikeName } from "../planning/name-guard.ts";
import type { Outcome } from "../planning/outcome.ts";
import { switchEntry } from "../planning/switch-entry.ts";
import { compare } from "../sync/comparison.ts";
import { type FileEdit, isSameEdit } from "../transaction/plan.ts";
import { entriesWithAddOns } from "../workspace/add-ons.ts";
import { groupsIn } from "../workspace/groups.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { differences, ownSettingsOf } from "./differences.ts";
import { isUsersOwn, noteUnselectedCopies } from "./holders.ts";
import { refuseForRulesElsewhere } from "./rules-elsewhere.ts";
import { entriesIn, scopesHolding } from "./scopes.ts";

/** An entry under its old name, and the one in its agent and scope that has the new name already. */
interface Pair {
  readonly old: AgentEntry;
  readonly occupant?: AgentEntry;
}

/** The fields in which an entry with the new name is another server than the `entries`. */
function clashesWith(occupant: AgentEntry, entries: readonly AgentEntry[]): string[] {
  const inScope = entries.filter(({ table }) => table.scope === occupant.table.scope);
  const own = inScope.find(({ agent }) => agent === occupant.agent);
  const { server } = own ?? inScope[0] ?? (entries.at(-1) as AgentEntry);
  const contradicted = (own ? ownSettingsOf(own) : []).filter(
    ({ path, value }) => !sameValue(valueAt(occupant.raw, path) ?? value, value),
  );
  return [
    ...(server ? differences(occupant, server).filter(isLaunchField) : ["transport"]),
    ...contradicted.map(({ path }) => path.join(".")),
  ];
}

/** The entry as it is written, so that what only its agent knows goes along. */
function rawOf({ old, occupant }: Pair): DataObject {
  if (!isObject(old.raw))
    throw new UserError("invalid-entry", `"${old.name}" is no table of settings`, "Correct or remove it.", {
      file: old.table.file.path,
    });
  if (!isObject(occupant?.raw)) return old.raw;
  return applyEdits(
    occupant.raw,
    ownSettingsOf(old).map((setting) => ({ kind: "set", ...setting })),
  );
}

/** The item or the key that an edit is about. */
function subjectOf({ edit }: FileEdit): Value | undefined {
  if ("item" in edit) return edit.item;
  return "path" in edit ? [...edit.path] : undefined;
}

/** Takes the old entry away with the rules that named it, except those that the new name shares. */
function leave(draft: Draft, entry: AgentEntry, name: string, agents: readonly Agent[]): void {
  // One person's switch also serves the branches and worktrees that keep the old name.
  const servesBranches = ({ kind, scope }: Mention): boolean =>
    kind === "switch" && scope === "local" && entry.table.scope === "project" && !!draft.workspace.repository;
  const spent = mentionsOf(draft.workspace, entry)
    .filter((mention) => !servesBranches(mention))
    .filter(({ removal, copyFor }) => removal && !sameValue(subjectOf(removal), subjectOf(copyFor(name))));
  draft.remove(entry, agents, withdrawing(draft.workspace, entry, spent));
}

/** Writes what the entry alone did not bring along: the other one's settings, and rules that mcpctl does not edit. */
function complete(draft: Draft, { old, occupant }: Pair, name: string, isOwn: boolean): void {
  const target = { ...targetOf(old), name };
  const entry = draft.workspace.entry(target.agent, target.scope, name);
  const written = entry && serverToEdit(draft.workspace, entry);
  if (!written || !old.server || entry.problem) return;
  const isLifted = toolsBeyond(entry, old).length > 0;
  // A rule for all its tools has followed as a rule. To write it into the entry would reach the table's other readers.
  if (written.excludeTools.includes("*") && !occupant && !isLifted) {
    draft.markTouched(target);
    return;
  }
  const filters = [old.server, occupant?.server, isLifted ? old.outerFilter : undefined];
  const server: Server = {
    ...written,
    ...filters.reduce<ToolFilter>(narrowed, written),
    toolTimeoutMs: written.toolTimeoutMs ?? old.server.toolTimeoutMs,
    startupTimeoutMs: written.startupTimeoutMs ?? old.server.startupTimeoutMs,
  };
  draft.put(target, server, { isUsersOwn: isOwn });
}

function unaskedAs(name: string): Refusal {
  return {
    code: "widening",
    reason: `a rule for the name ${name} would let its tools run unasked; remove that rule first`,
  };
}

/** Why the agent would treat the server differently under its new name. `unseenGuard` is one that no entry shows. */
function refuse({ old, occupant }: Pair, entry: AgentEntry, unseenGuard?: string): Refusal | undefined {
  const { name, state, reason } = entry;
  if (old.state === "blocked" && state !== "blocked")
    return { code: "restriction-lost", reason: `the new name would get round a policy: ${old.reason}` };
  if (state === "blocked" && old.state !== "blocked")
    return { code: "blocked", reason: `as ${name} it would not start: ${reason}` };
  const guard = unseenGuard ?? (entry.untranslatable ? undefined : old.untranslatable);
  if (guard) return { code: "restriction-lost", reason: `as ${name} it would lose a guard: ${guard}` };
  return entry.runsUnasked && !old.runsUnasked && !occupant?.runsUnasked ? unaskedAs(name) : undefined;
}

/** A merged server belongs wherever either one did. */
function carryPin(draft: Draft, scope: Scope, old: string, name: string, isMerge: boolean): void {
  if (scope === "local") return;
  const settings = draft.workspace.settings(scope);
  const pins = (isMerge ? [old, name] : [old]).map((each) => settings.pinOf(each));
  const agents = AGENTS.filter((agent) => pins.some((pin) => pin?.includes(agent)));
  draft.pin(scope, old, undefined);
  draft.pin(scope, name, pins.every(Boolean) ? agents : undefined);
}

function assertFree(workspace: Workspace, old: string, name: string): void {
  if (old === name) throw new UserError("usage", `the server is named ${name} already`, "Give another name.");
  if (groupsIn(workspace).some((group) => group.name === name))
    throw new UserError("invalid-name", `"${name}" is the name of a group`, "Choose another name.");
}

/** Sync knows a deletion by the old name. It would take the new name for a new server, and copy it back. */
function assertNoDeletionWaits(workspace: Workspace, scope: Scope, old: string, name: string): void {
  if (scope === "local") return;
  const { deleters } = compare(workspace, { scope, name: old }, workspace.selection.of(scope, old));
  // An agent that has the new name has only been renamed ahead of the others.
  const waiting = deleters.filter((agent) => !workspace.entry(agent, scope, name));
  if (waiting.length === 0) return;
  throw new UserError(
    "needs-sync",
    `nothing was written, because ${old} was deleted from ${titlesOf(waiting)} only, and would come back there as ${name}`,
    { step: "settle-deletion" },
  );
}

/** Says of the new name what the `mentions` said of the old. Restrictions are written before the entry. */
function copiesOf(mentions: readonly Mention[], name: string): FileEdit[] {
  const copies = mentions.map(({ kind, copyFor }) => ({ kind, copy: copyFor(name) }));
  // One file's rules go together, since in some the later rule wins.
  const restricting = copies.filter(({ kind }) => kind !== "approval").map(({ copy }) => copy.file.path);
  return copies.map(({ copy }) => ({
    ...copy,
    order: restricting.includes(copy.file.path) ? "first" : "last",
  }));
}

/** Another project may have a server of the new name, which the user never approved or admitted. */
function isTooWide({ kind, scope }: Mention, old: AgentEntry): boolean {
  return (kind === "approval" || kind === "admission") && scope === "user" && old.table.scope !== "user";
}

/** A rule that waits for the new name may approve more tools than the server's own do. */
function approvalGained(source: Workspace, old: AgentEntry, name: string): Refusal | undefined {
  const { agent, table } = old;
  const { scope } = targetOf(old);
  const configuration = source.configuration(agent);
  if (!configuration.hasStandingApproval?.(name, table) || source.entry(agent, scope, name)) return undefined;
  const had = configuration.approvalsFor?.(old.name) ?? [];
  const gets = configuration.approvalsFor?.(name);
  if (gets?.some((approval) => !had.some((own) => covers(own, approval, scope)))) return unaskedAs(name);
  // What is not compared tool by tool, such as consent to the entry itself, must be just what the old name has.
  const carried = approvalsOf(source, old).map(({ copyFor }) => copyFor(name));
  const waiting = approvalsOf(source, { ...old, name })
    .filter(({ entryScope }) => !gets || entryScope)
    .map(({ copyFor }) => copyFor(name));
  const isGained = waiting.some((edit) => !carried.some((other) => isSameEdit(other, edit)));
  return isGained ? unaskedAs(name) : undefined;
}

/** An allow-list for all projects that has the old name and not the new. Only the user may extend it. */
function admissionLost(
  source: Workspace,
  old: AgentEntry,
  name: string,
  scopes: readonly Scope[],
): Refusal | undefined {
  // The user's own server of that name takes its place on the list along.
  if (scopes.includes("user") && source.entry(old.agent, "user", old.name)) return undefined;
  const copiesFor = (entry: AgentEntry): FileEdit[] =>
    mentionsOf(source, entry)
      .filter((mention) => mention.kind === "admission" && isTooWide(mention, old))
      .map(({ copyFor }) => copyFor(name));
  const present = copiesFor({ ...old, name });
  const lost = copiesFor(old).find(
    (copy) =>
      !present.some(
        (other) => other.file.path === copy.file.path && sameValue(subjectOf(other), subjectOf(copy)),
      ),
  );
  if (!lost) return undefined;
  const reason = `an allow-list in ${lost.file.path} names ${old.name}, and holds in every project; add ${name} to it first`;
  return { code: "widening", reason };
}

/** Writes the entry under its new name, with the rules that named it. `source` is from before it left. */
function arrive(draft: Draft, source: Workspace, pair: Pair, name: string, scopes: readonly Scope[]): void {
  const { old, occupant } = pair;
  const mentions = mentionsOf(source, old);
  const tooWide = mentions.filter((mention) => isTooWide(mention, old));
  const approvals = tooWide.filter(({ kind }) => kind === "approval");
  for (const { file } of scopes.includes("user") ? [] : copiesOf(approvals, name))
    draft.notes.add(`The approval in ${file.path} holds in every project, so ${name} does not get it.`);
  const carried = mentions.filter((mention) => !tooWide.includes(mention));
  const entry = setEntry({ name, table: (occupant ?? old).table }, rawOf(pair));
  draft.change({ ...targetOf(old), name }, occupant ? "update" : "add", [entry, ...copiesOf(carried, name)]);
}

/** A switch from outside the entry may be one user's, so it must not become part of the team's entry. */
function refuseToSwitch(workspace: Workspace, old: AgentEntry, entry: AgentEntry): Refusal | undefined {
  if (!isOff(old) || isOff(entry) || entry.table.scope !== "project") return undefined;
  const edits = workspace.configuration(entry.agent).switching?.set(entry, false) ?? [];
  if ("code" in edits || edits.every(({ file }) => file.path !== entry.table.file.path)) return undefined;
  const reason = `${old.reason}, and a switch in the project's entry would hold for everyone; take your own switch out first`;
  return { code: "turned-off", reason };
}

/** Refuses an entry that its agent treats differently now, and turns off one that was off. */
function verify(draft: Draft, source: Workspace, pair: Pair, name: string): void {
  const { old } = pair;
  const { agent, scope } = targetOf(old);
  const entry = draft.workspace.entry(agent, scope, name) as AgentEntry;
  const next = draft.workspace.configuration(agent);
  const guard = source.configuration(agent).guardLostByRenaming?.(old.name, name, next);
  const refusal =
    refuse(pair, entry, guard) ??
    refuseForRulesElsewhere(source, draft.workspace, old, name) ??
    refuseToSwitch(draft.workspace, old, entry);
  if (refusal) draft.skip(targetOf(old), refusal);
  else if (isOff(old) && !isOff(entry)) switchEntry(draft, entry, false);
}

/** Renames a server in every agent, or in none. Without a scope, that is wherever the name is. */
export function planRename(workspace: Workspace, oldName: string, name: string, focus: Focus): Outcome {
  const scopes = scopesHolding(workspace, oldName, focus);
  const entries = scopes.flatMap((scope) => entriesIn(workspace, oldName, scope));
  const agents = [...new Set(entries.map(({ agent }) => agent))];
  assertFree(workspace, oldName, name);
  assertUsableName(name, agents);
  // Every value stays in the file that has it now.
  const draft = new Draft(workspace, { ...focus, allowSecrets: true });

  // A namesake in any scope would hide this server or be hidden by it, and share its rules.
  const occupants = entriesWithAddOns(workspace, name, {
    agents: [...new Set([...agents, ...workspace.selection.inView()])],
  });
  const clashes = occupants.flatMap((occupant) => clashesWith(occupant, entries));
  if (clashes.length > 0) {
    const versions = occupants.map((entry) => ({ agent: entry.agent.id, entry }));
    const hint = `A different server is named ${name}. Remove it first, or choose another name.`;
    const { scope } = targetOf(occupants[0] as AgentEntry);
    const proposed = entries.find(({ server }) => server)?.server;
    const fields = [...new Set(clashes)];
    draft.conflicts.push({ name, scope, fields, versions, proposed, renamedFrom: oldName, hint });
    return finish(draft);
  }

  const pairs = entries.map((old) => ({
    old,
    occupant: workspace.entry(old.agent, targetOf(old).scope, name),
  }));
  const inProject = entries.filter(({ table }) => table.scope === "project");
  const handled = inProject.map(({ agent }) => agent);
  const followings = entries.flatMap((old) => {
    const ofOtherReaders = inProject.includes(old) ? followRename(workspace, old, name, handled) : [];
    const refusal =
      refuseLikeName(workspace, { ...targetOf(old), name }, [], oldName) ??
      approvalGained(workspace, old, name) ??
      admissionLost(workspace, old, name, scopes) ??
      refuseToLose(ofOtherReaders);
    if (refusal) draft.skip(targetOf(old), refusal);
    return ofOtherReaders;
  });
  if (draft.skipped.length > 0) return abandon(draft);
  // Layers that merge must stay whole at each step, so the highest goes first.
  for (const scope of scopes.toReversed()) {
    for (const entry of entriesIn(draft.workspace, oldName, scope)) leave(draft, entry, name, agents);
    draft.advance();
  }
  for (const pair of pairs) arrive(draft, workspace, pair, name, scopes);
  draft.advance();
  for (const pair of pairs) complete(draft, pair, name, isUsersOwn(workspace, pair.old));
  draft.advance();
  for (const pair of pairs) verify(draft, workspace, pair, name);
  if (draft.skipped.length > 0) return abandon(draft);

  const merged = scopes.filter((scope) => occupants.some(({ table }) => table.scope === scope));
  for (const scope of scopes) carryPin(draft, scope, oldName, name, merged.includes(scope));
  for (const following of followings) {
    follow(draft, following);
    draft.advance();
  }
  renameInGroups(draft, oldName, name, scopes, draft.outlook());
  if (merged.length > 0)
    draft.notes.add(`${name} was the same server in ${listOf(merged)} scope, so the two are merged.`);
  noteUnselectedCopies(draft, oldName, focus);
  const outcome = finish(draft);
  // This comes last, because `finish` can tell when what looks like a deletion is a rename by hand.
  for (const scope of scopes) assertNoDeletionWaits(workspace, scope, oldName, name);
  return { ...outcome, renamed: { from: oldName, to: name } };
}
