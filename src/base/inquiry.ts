import type { Agent } from "../agents/agent.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Base, NOT_SET, tableId } from "./base.ts";
import { Evidence, type Verdict } from "./evidence.ts";
import type { History } from "./history.ts";
import { copiesOf, fieldNames, type ScopedName, tableIn } from "./sides.ts";
import {
  type EntryState,
  fieldNamesIn,
  isAgreedIn,
  isSameIn,
  NO_ENTRY,
  PRESENCE,
  type ServerState,
  stateIn,
  Timeline,
  valueIn,
} from "./timeline.ts";

/** All that is known of one server whose files disagree: the present, mcpctl's record, and git's history. */
export class Inquiry {
  readonly timeline: Timeline;
  readonly now: ServerState;
  /** The agents that have a copy that can be compared. */
  readonly holders: Agent[];
  /** The fields that it has, or had in the record or the last commit. */
  readonly fields: readonly string[];
  /** Whether `mayBeTakenBack` has said yes. */
  doubtsFileTimes = false;
  /** The files as they were when the record was made. */
  private readonly recorded: ServerState;
  private readonly evidence: Evidence;

  constructor(
    private readonly workspace: Workspace,
    private readonly subject: ScopedName,
    readonly agents: readonly Agent[],
    readonly record: Base,
    history: History,
  ) {
    const spelled = fieldNames(copiesOf(workspace, subject, agents));
    this.timeline = new Timeline(
      history,
      subject,
      agents,
      [...spelled, ...record.settled.keys()],
      record.salt,
    );
    this.evidence = new Evidence(workspace, subject.scope, this.timeline, record.moment);
    const former = [...record.settled.keys(), ...fieldNamesIn(this.timeline.at("HEAD"))];
    this.now = stateIn(workspace, subject, agents, former, record.salt);
    const lastSeenIn = (agent: Agent): EntryState =>
      this.isRecordedDeleter(agent) ? NO_ENTRY : (record.tables.get(this.tableOf(agent)) ?? NO_ENTRY);
    this.recorded = new Map(agents.map((agent) => [agent, lastSeenIn(agent)]));
    this.holders = agents.filter((agent) => valueIn(this.now, agent, PRESENCE) === PRESENCE);
    this.fields = [...fieldNamesIn(this.now), ...former];
  }

  tableOf(agent: Agent): string {
    return tableId(tableIn(this.record, this.workspace, this.subject, agent));
  }

  isRecorded(agent: Agent): boolean {
    return this.record.tables.has(this.tableOf(agent));
  }

  /** Whether a sync has found the agent's entry deleted, and left that waiting. */
  isRecordedDeleter(agent: Agent): boolean {
    return this.record.deletedFrom?.includes(this.tableOf(agent)) ?? false;
  }

  /** Whether the agent's recorded deletion belongs to commits that HEAD has since left behind. */
  hasLeftDeletionBehind(agent: Agent): boolean {
    const { now, timeline } = this;
    const left = this.evidence.leftCommit();
    if (!left || !this.isRecordedDeleter(agent)) return false;
    const holders = this.tracked(this.holders);
    const wasInHistory = timeline.beforeDeletion(agent, now, holders, left) !== undefined;
    return wasInHistory && timeline.beforeDeletion(agent, now, holders) === undefined;
  }

  /** Those of the agents whose files git knows. */
  tracked(agents: readonly Agent[]): Agent[] {
    return agents.filter((agent) => this.evidence.tracks(agent));
  }

  verdictOn(field: string, agents: readonly Agent[]): Verdict {
    const { recorded, now } = this;
    return this.evidence.verdictOn(field, { recorded, now }, agents, this.tracked(agents));
  }

  /**
   * Whether the one file that still looks like the base may be the one that was edited. All files can have got
   * the others' value together, as from `git stash pop`, before the user took it back in that one.
   */
  mayBeTakenBack(
    field: string,
    unchanged: readonly Agent[],
    changed: readonly Agent[],
    verdict: Verdict,
  ): boolean {
    const { now, timeline } = this;
    const [lone] = unchanged;
    const [first] = changed;
    if (!lone || !first || unchanged.length > 1 || !isAgreedIn(now, changed, field)) return false;
    // One changed file is an ordinary edit, unless all files have had its value before.
    const wasCommon =
      changed.length > 1 || this.record.previous?.get(field) === (valueIn(now, first, field) ?? NOT_SET);
    // A checkout writes files in an order of its own, so then their times tell nothing.
    const isFromCheckout = verdict !== "holds" && isSameIn(now, timeline.at("HEAD"), changed, field);
    const mayBe = wasCommon && !isFromCheckout && this.evidence.wasWrittenLast(field, lone, changed);
    this.doubtsFileTimes ||= mayBe;
    return mayBe;
  }
}
