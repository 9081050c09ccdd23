import type { Agent } from "../agents/agent.ts";
import { markersOf } from "../agents/configuration.ts";
import { isOff, toolsBeyond } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import type { Mention } from "../agents/mention.ts";
import { tableId } from "../base/base.ts";
import { unlessFailing } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import { isObject, objectAt } from "../model/json.ts";
import type { Refusal } from "../model/refusal.ts";
import { hidesTools } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type FileEdit, isSameEdit } from "../transaction/plan.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { mentionsOf } from "./mentions.ts";
import { type Target, targetOf } from "./target.ts";

/*
 * Switches, rules and markers go by a server's name. When an entry gets another name, they must follow it in every agent
 * that reads its table, also in one that is not selected, as Copilot CLI reads .mcp.json.
 */

/** What one reader of a renamed entry needs in order to treat the server as it did. */
export interface Following {
  readonly target: Target;
  readonly oldName: string;
  readonly edits: readonly FileEdit[];
  readonly wasOff: boolean;
  /** A switch among the edits holds in every project. */
  readonly reachesFar: boolean;
  /** What the edits cannot keep, to complete "it would …". */
  readonly loss?: string;
  /** One of the agent's files that cannot be read, and may hold more. */
  readonly unreadFile?: string;
}

/** An entry that is to be named `name`, or is so already. */
interface NameChange {
  readonly old: AgentEntry;
  readonly name: string;
  /** The agents that the caller looks after itself. */
  readonly handled?: readonly Agent[];
}

/** One entry's rename, as two views of the files. */
interface Renaming extends NameChange {
  readonly before: Workspace;
  readonly after: Workspace;
}

/** The entry of the renamed table, as `agent` reads it. */
function entryFor(
  workspace: Workspace,
  agent: Agent,
  { old }: Renaming,
  name: string,
): AgentEntry | undefined {
  return workspace
    .entries(name, { agents: [agent] })
    .find(({ table }) => workspace.isSameTable(table, old.table));
}

/** The agent's switches and restrictions for the old name that may be copied to the new one. */
function mentionsToCopy({ old, name, before }: Renaming, agent: Agent): Mention[] {
  const { scope } = old.table;
  // A project's choice of name must not turn off the user's own server in every other project.
  const hasNamesake = scope !== "user" && !!before.entry(agent, "user", name)?.server;
  return mentionsOf(before, { ...old, agent })
    .filter(({ kind }) => kind === "switch" || kind === "restriction")
    .filter((mention) => !(hasNamesake && mention.scope === "user"));
}

/** Whether the agent would get a server of this name from another's file, were it not kept out. */
function isOffered(workspace: Workspace, agent: Agent, name: string): boolean {
  const { veto, fallback } = workspace.configuration(agent);
  if (!fallback) return !!veto?.names.includes(name);
  return Object.hasOwn(fallback.table.servers, name) && !workspace.entry(agent, "project", name);
}

/** Keeps the new name from an agent that a marker or an entry of its own kept the old one from. */
function markerEdits(renaming: Renaming, agent: Agent, isSpent: boolean): FileEdit[] {
  const { old, name, before, after } = renaming;
  const markers = markersOf(before.configuration(agent));
  const was = entryFor(before, agent, renaming, old.name);
  // Every command looks after a selected agent's markers.
  if (!markers || isSelected(before, agent) || (was && !isPassedOver(was))) return [];
  return [
    ...(isOffered(after, agent, name) ? markers.keepOut(name, true) : []),
    ...(isSpent && markers.keptOut.includes(old.name) ? markers.keepOut(old.name, false) : []),
  ];
}

function isPassedOver({ state }: AgentEntry): boolean {
  return state === "shadowed" || state === "inactive";
}

/** What an agent does with `is` and did not with `was`, to complete "it would …". */
export function lossOf(was: AgentEntry, is: AgentEntry): string | undefined {
  if (isOff(is) || isPassedOver(is)) return undefined;
  if (isOff(was)) return `no longer be ${was.state} (${was.reason})`;
  const tools = toolsBeyond(is, was);
  if (tools.length > 0) return `no longer hide ${listOf(tools)}`;
  return was.untranslatable && !is.untranslatable ? `lose a guard (${was.untranslatable})` : undefined;
}

/** Whether the agent reads the table, and may restrict, turn off or keep out the server there by its name. */
function mayRestrict(renaming: Renaming, agent: Agent): boolean {
  const { old, before } = renaming;
  const { tables, fallback } = before.configuration(agent);
  if (!tables.some((table) => before.isSameTable(table, old.table))) return false;
  const was = entryFor(before, agent, renaming, old.name);
  // A selected agent's own entry, which hides this one, has a rename of its own.
  if (!was && fallback && isSelected(before, agent) && before.entry(agent, "project", old.name)) return false;
  if (!was || isOff(was) || isPassedOver(was) || was.untranslatable || unreadFileOf(before, agent))
    return true;
  return (!!was.outerFilter && hidesTools(was.outerFilter)) || mentionsToCopy(renaming, agent).length > 0;
}

function unreadFileOf(workspace: Workspace, agent: Agent): string | undefined {
  return workspace.configuration(agent).problems.find(({ kind }) => kind === "unreadable")?.file.path;
}

function isSelected({ selection }: Workspace, agent: Agent): boolean {
  return selection.receivers("project").includes(agent);
}

/** `given` are the copies that other readers have made, since some read each other's rules. */
function followIn(renaming: Renaming, agent: Agent, given: readonly FileEdit[]): Following {
  const { old, name, before, after } = renaming;
  const isGiven = (edit: FileEdit): boolean => given.some((other) => isSameEdit(other, edit));
  const mentions = mentionsToCopy(renaming, agent).filter(({ copyFor }) => !isGiven(copyFor(name)));
  const isSpent =
    !isOffered(after, agent, old.name) &&
    !after.entries(old.name, { agents: [agent] }).some(({ server }) => server);
  // The user's own files also serve the branches that still have the old name.
  const spent = mentions.filter(({ scope }) => isSpent && scope === "project");
  const edits = [
    // A crash between two files must not leave the server without its restrictions.
    ...mentions.map(({ copyFor }): FileEdit => ({ ...copyFor(name), order: "first" })),
    ...spent.flatMap(({ removal }): FileEdit[] => (removal ? [{ ...removal, order: "last" }] : [])),
    ...markerEdits(renaming, agent, isSpent),
  ].filter((edit) => after.snapshot.isChangedBy(edit));

  const was = entryFor(before, agent, renaming, old.name);
  return {
    target: { ...targetOf(old), agent, name },
    oldName: old.name,
    edits,
    wasOff: !!was && isOff(was),
    reachesFar: mentions.some(({ kind, scope }) => kind === "switch" && scope === "user"),
    unreadFile: unreadFileOf(before, agent),
  };
}

/** One rename's followings without their losses, and all the edits that those are to be judged with. */
function planReaders(renaming: Renaming): { followings: Following[]; given: FileEdit[] } {
  const { name, handled = [] } = renaming;
  const readers = AGENTS.filter(
    (agent) => !handled.includes(agent) && unlessFailing(() => mayRestrict(renaming, agent)),
  );
  if (readers.length === 0) return { followings: [], given: [] };
  const given = handled
    .flatMap((agent) => mentionsToCopy(renaming, agent))
    .map(({ copyFor }) => copyFor(name));
  const followings = readers.flatMap((agent) => {
    const following = unlessFailing(() => followIn(renaming, agent, given));
    given.push(...(following?.edits ?? []));
    return following ?? [];
  });
  return { followings, given };
}

/** `followed` has the rename made, and the following's edits. */
function withLoss(following: Following, renaming: Renaming, followed: Workspace): Following {
  const { agent, name } = following.target;
  const was = entryFor(renaming.before, agent, renaming, following.oldName);
  const is = entryFor(followed, agent, renaming, name);
  return { ...following, loss: was && is && lossOf(was, is) };
}

/** The renames of one table share their views, since each view reads the whole table anew. */
function followInTable(workspace: Workspace, changes: readonly NameChange[]): Following[][] {
  const underOld = changes.map(({ old }) => setEntry(old, objectAt(old.raw, [])));
  const before = workspace.after(underOld.filter((edit) => workspace.snapshot.isChangedBy(edit)));
  const after = workspace.after(
    changes.flatMap(({ old, name }) => [
      setEntry(old, undefined),
      setEntry({ table: old.table, name }, objectAt(old.raw, [])),
    ]),
  );
  const planned = changes.map((change) => {
    const renaming = { ...change, before, after };
    return { renaming, ...planReaders(renaming) };
  });
  const followed = after.after(planned.flatMap(({ given }) => given));
  return planned.map(({ renaming, followings }) =>
    followings
      .flatMap((following) => unlessFailing(() => withLoss(following, renaming, followed)) ?? [])
      .filter(({ edits, loss, unreadFile }) => edits.length > 0 || loss || unreadFile),
  );
}

/** For each change, what the readers of its table need. An agent that cannot be loaded is passed over. */
export function followRenames(workspace: Workspace, changes: readonly NameChange[]): Following[][] {
  const usable = changes.filter(({ old }) => isObject(old.raw));
  const found = new Map<NameChange, Following[] | undefined>();
  for (const group of groupBy(usable, ({ old }) => tableId(old.table))) {
    const followings = followInTable(workspace, group);
    for (const [index, change] of group.entries()) found.set(change, followings[index]);
  }
  return changes.map((change) => found.get(change) ?? []);
}

export function followRename(
  workspace: Workspace,
  old: AgentEntry,
  name: string,
  handled?: readonly Agent[],
): Following[] {
  return followRenames(workspace, [{ old, name, handled }]).flat();
}

/** Why the rename must not be made. */
export function refuseToLose(followings: readonly Following[]): Refusal | undefined {
  const losing = followings.find(({ loss }) => loss);
  if (!losing) return undefined;
  const { agent, name } = losing.target;
  const reason = `${agent.title} reads the same entry, and as ${name} it would ${losing.loss}; set the same for ${name} first`;
  return { code: "restriction-lost", reason };
}
