import type { Agent } from "../agents/agent.ts";
import { UserError } from "../model/errors.ts";
import { remembered } from "../model/groups.ts";
import { mergeStart } from "../system/reflog.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Hashes, hashesOf, UNKNOWN } from "./base.ts";
import type { History } from "./history.ts";
import { copiesOf, type ScopedName } from "./sides.ts";

/** An agent's file has no entry of the server. */
export const NO_ENTRY = "no entry";
/** An agent has no file, or the server is pinned to others. Neither is a deletion. */
export const NO_PLACE = "no place";
/** An agent's file or entry cannot be read, or cannot be compared. */
const UNREADABLE = "unreadable";

/** One agent's entry at one time. */
export type EntryState = Hashes | typeof NO_ENTRY | typeof NO_PLACE | typeof UNREADABLE;

/** One server in all agents at one time. */
export type ServerState = ReadonlyMap<Agent, EntryState>;

/** A field that every entry has, and with one value: it stands for the entry being there. */
export const PRESENCE = "presence";

/** The hash of a field; undefined if the entry does not set it; or why there is no entry to ask. */
export function valueIn(state: ServerState, agent: Agent, field: string): string | undefined {
  const entry = state.get(agent) ?? NO_ENTRY;
  if (typeof entry === "string") return entry === NO_PLACE ? NO_ENTRY : entry;
  return field === PRESENCE ? PRESENCE : entry.get(field);
}

export function isSameIn(a: ServerState, b: ServerState, agents: readonly Agent[], field: string): boolean {
  return agents.every((agent) => valueIn(a, agent, field) === valueIn(b, agent, field));
}

export function isAgreedIn(state: ServerState, agents: readonly Agent[], field: string): boolean {
  const values = new Set(agents.map((agent) => valueIn(state, agent, field)));
  return values.size === 1 && !values.has(UNREADABLE);
}

/** Whether the server belonged in this agent. Settings that cannot be read hold nobody back. */
function belongs(workspace: Workspace, agent: Agent, { scope, name }: ScopedName): boolean {
  try {
    return workspace.selection.of(scope, name).includes(agent);
  } catch (error) {
    if (error instanceof UserError) return true;
    throw error;
  }
}

export function stateIn(
  workspace: Workspace,
  subject: ScopedName,
  agents: readonly Agent[],
  knownFields: Iterable<string>,
  salt: string,
): ServerState {
  const copies = copiesOf(workspace, subject, agents, knownFields);
  const stateOf = (agent: Agent): EntryState => {
    const table = workspace.table(agent, subject.scope);
    const copy = copies.find(({ entry }) => entry.agent === agent);
    if (table.error) return UNREADABLE;
    if (copy) return hashesOf(copy.fields, salt);
    if (workspace.entry(agent, subject.scope, subject.name)) return UNREADABLE;
    return table.document && belongs(workspace, agent, subject) ? NO_ENTRY : NO_PLACE;
  };
  return new Map(agents.map((agent) => [agent, stateOf(agent)]));
}

export function fieldNamesIn(state: ServerState): string[] {
  return [...state.values()].flatMap((entry) => (typeof entry === "string" ? [] : [...entry.keys()]));
}

/** One server through git's history, which is the memory that a team shares. */
export class Timeline {
  private readonly states = new Map<Workspace, ServerState>();

  constructor(
    readonly history: History,
    private readonly subject: ScopedName,
    private readonly agents: readonly Agent[],
    private readonly knownFields: readonly string[],
    private readonly salt: string,
  ) {}

  at(revision: string, leftOut?: ConfigFile): ServerState {
    const workspace = this.history.at(revision, leftOut);
    return remembered(this.states, workspace, () =>
      stateIn(workspace, this.subject, this.agents, this.knownFields, this.salt),
    );
  }

  /**
   * A field in the newest commit in which the `holders` and the `deleters` agreed on it. It is UNKNOWN if
   * they never did since the holders got the server, if two merged branches differ on it, or if a holder has
   * taken back the very edit that another still has. Beside a deletion, any edit counts that two files shared.
   */
  agreedValue(field: string, now: ServerState, holders: Agent[], deleters: Agent[]): string | undefined {
    const agents = [...holders, ...deleters];
    const passed: ServerState[] = [];
    const values = this.search(field, now, agents, (state) => {
      passed.push(state);
      if (holders.some((agent) => valueIn(state, agent, field) === NO_ENTRY)) return [UNKNOWN];
      return isAgreedIn(state, agents, field) ? [valueIn(state, agents[0] as Agent, field)] : undefined;
    });
    if (new Set(values).size !== 1) return UNKNOWN;
    const [agreed] = values;
    const edits = holders.map((agent) => valueIn(now, agent, field)).filter((value) => value !== agreed);
    const isWithdrawnEdit = (agent: Agent, state: ServerState): boolean => {
      const value = valueIn(state, agent, field);
      if (edits.includes(value)) return true;
      const sharers = agents.filter((other) => valueIn(state, other, field) === value);
      return deleters.length > 0 && value !== agreed && sharers.length > 1;
    };
    const tookBack = (agent: Agent): boolean =>
      valueIn(now, agent, field) === agreed && passed.some((state) => isWithdrawnEdit(agent, state));
    return holders.some(tookBack) ? UNKNOWN : agreed;
  }

  /** Whether an agent's entry had a field that it has no more. */
  hasRemoved(agent: Agent, field: string, now: ServerState): boolean {
    if (valueIn(now, agent, field) !== undefined) return false;
    const found = this.search(field, now, [agent], (state) => {
      const value = valueIn(state, agent, field);
      if (value === undefined || value === UNREADABLE) return undefined;
      return value === NO_ENTRY ? [] : [value];
    });
    return found.length > 0;
  }

  /**
   * The server as it was before `agent` deleted it, or undefined if the agent never had this one.
   * With `start`, that commit's history is asked in place of HEAD's.
   */
  beforeDeletion(agent: Agent, now: ServerState, holders: Agent[], start?: string): ServerState | undefined {
    const judge = (state: ServerState): ServerState[] | undefined => {
      if (valueIn(state, agent, PRESENCE) === PRESENCE) return [state];
      const isGoneEverywhere = holders.every((holder) => valueIn(state, holder, PRESENCE) === NO_ENTRY);
      const neverHadIt = state.get(agent) === NO_PLACE || (isGoneEverywhere && state.get(agent) === NO_ENTRY);
      return neverHadIt ? [] : undefined;
    };
    const [found] = this.search(PRESENCE, now, [agent, ...holders], judge, start);
    return found;
  }

  /** The newest commit in which any agent had the server or may have had it, and those that have come since. */
  lastHolding(now: ServerState): { commit: string; since: string[] } | undefined {
    const since: string[] = [];
    const [commit] = this.search(PRESENCE, now, this.agents, (state, each) => {
      if (fieldNamesIn(state).length > 0 || [...state.values()].includes(UNREADABLE)) return [each];
      since.push(each);
      return undefined;
    });
    return commit === undefined ? undefined : { commit, since };
  }

  /** Goes back from the present until `judge` has an answer, on each branch that shaped the field. */
  private search<T>(
    field: string,
    now: ServerState,
    agents: readonly Agent[],
    judge: (state: ServerState, commit: string) => T[] | undefined,
    start?: string,
  ): T[] {
    // A merge that took the field from one branch as it was owes nothing to the other.
    const sourcesOf = (state: ServerState, parents: readonly string[]): readonly string[] => {
      const same = parents.find((parent) => isSameIn(state, this.at(parent), agents, field));
      return same ? [same] : parents;
    };
    const isMerging = mergeStart(this.history.repository) !== undefined;
    const heads = isMerging ? ["HEAD", "MERGE_HEAD"] : ["HEAD"];
    const pending = new Set(start ? [start] : sourcesOf(now, heads));
    const answers: T[] = [];
    for (const commit of pending) {
      const state = this.at(commit);
      const answer = judge(state, commit);
      if (answer) answers.push(...answer);
      else for (const parent of sourcesOf(state, this.history.git.before(commit))) pending.add(parent);
    }
    return answers;
  }
}
