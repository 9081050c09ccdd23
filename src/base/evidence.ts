import { statSync } from "node:fs";
import type { Agent } from "../agents/agent.ts";
import { EXCLUDED_TOOL } from "../model/fields.ts";
import { remembered } from "../model/groups.ts";
import type { Scope } from "../model/server.ts";
import { STAGES } from "../system/git-files.ts";
import { type Moment, type Move, mergeStart, movesSince, wasStoredSince } from "../system/reflog.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isAgreedIn, isSameIn, NO_ENTRY, type ServerState, type Timeline, valueIn } from "./timeline.ts";

/**
 * Whether mcpctl's own record of a field still describes the files. It is outdated if there is none, or the user
 * has committed a newer agreement. Git may have replaced all the files that it concerns, or only some, or there
 * may be signs of git's work that prove nothing.
 */
export type Verdict = "holds" | "outdated" | "replaced" | "partly replaced" | "doubtful";

/** Whether git's history alone gives the base. */
export function yieldsToHistory(verdict: Verdict): boolean {
  return verdict === "outdated" || verdict === "replaced";
}

type Answer = "yes" | "no" | "maybe";

/** One field, and the versions of the server that tell whether git has put it back. */
interface Question {
  readonly field: string;
  readonly moment: Moment;
  readonly recorded: ServerState;
  /** The commit that git would have restored the files from, and the server in it. */
  readonly head: string;
  readonly committed: ServerState;
  readonly staged: ServerState;
}

/** Past this many moves of HEAD, they are not read one by one. */
const MAX_MOVES = 200;
/** Git creates a file and fills it within this time, and so does mcpctl. */
const CREATION_MS = 500;

/** What git's index and reflog, and the files' own times, tell of the way to the present. */
export class Evidence {
  private readonly moves: readonly Move[] | undefined;
  /** Whether a merge has begun since the record, and is not finished. */
  private readonly isMerging: boolean;
  private readonly tracking = new Map<Agent, boolean>();

  /** `moment` is when mcpctl made its record of the server. */
  constructor(
    private readonly workspace: Workspace,
    private readonly scope: Scope,
    private readonly timeline: Timeline,
    private readonly moment: Moment | undefined,
  ) {
    const { repository, git } = timeline.history;
    const moves = moment && movesSince(repository, moment);
    this.moves = moves && moves.length <= MAX_MOVES ? moves : undefined;
    this.isMerging = !!this.moves && !!moment && (mergeStart(repository) ?? 0) > moment.time;
    git.load(this.revisions());
  }

  /** Whether git has this agent's file, or had it since the record. */
  tracks(agent: Agent): boolean {
    const { file } = this.workspace.table(agent, this.scope);
    return remembered(this.tracking, agent, () =>
      this.revisions().some((revision) => this.timeline.history.holds(revision, file)),
    );
  }

  /** `agents` are those that can hold the field, and `tracked` those of them whose word in a commit counts. */
  verdictOn(
    field: string,
    { recorded, now }: Readonly<Record<"recorded" | "now", ServerState>>,
    agents: readonly Agent[],
    tracked: readonly Agent[],
  ): Verdict {
    const { timeline, moves, moment } = this;
    if (!moment) return "outdated";
    if (this.wasMergedIn(field, now, tracked)) return "replaced";
    const changing = moves?.filter(
      ({ from, to }) => !isSameIn(timeline.at(from), timeline.at(to), tracked, field),
    );
    const isNewerAgreement = (commit: string): boolean =>
      isAgreedIn(timeline.at(commit), tracked, field) &&
      !isSameIn(timeline.at(commit), recorded, tracked, field);
    if (changing?.some(({ kind }) => kind === "switch")) return "replaced";
    if (changing?.some(({ kind, to }) => kind === "commit" && isNewerAgreement(to))) return "outdated";

    const isReset = changing?.some(({ kind }) => kind === "reset");
    const head = (!isReset && moves?.[0]?.from) || "HEAD";
    const [committed, staged] = [timeline.at(head), timeline.at(STAGES.staged)];
    return this.verdictFromFiles({ field, moment, recorded, head, committed, staged }, agents, tracked);
  }

  /** The first commit that HEAD has left since the record, other than by a commit on top of it. */
  leftCommit(): string | undefined {
    return this.moves?.find(({ kind, from, to }) => kind !== "commit" && from !== to)?.from;
  }

  /** Whether `agent`'s file was written after the first of the others'. */
  wasWrittenLast(field: string, agent: Agent, others: readonly Agent[]): boolean {
    const writtenAt = (owner: Agent): number =>
      statSync(this.fileOf(owner, field).path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return writtenAt(agent) >= Math.min(...others.map(writtenAt));
  }

  /** What `git restore`, `git stash` and `git reset` have put back shows only in the files themselves. */
  private verdictFromFiles(question: Question, agents: readonly Agent[], tracked: readonly Agent[]): Verdict {
    const { field, recorded, committed, staged } = question;
    const isAhead = (agent: Agent): boolean =>
      [committed, staged].some((state) => !isSameIn(recorded, state, [agent], field)) && this.exists(agent);
    const ahead = agents.filter(isAhead);
    const excused = this.excusedEditors(question, ahead, tracked);
    const witnesses = ahead.filter((agent) => !excused.includes(agent));

    const answers = witnesses.map((agent) =>
      tracked.includes(agent) ? this.wasPutBack(question, agent) : "no",
    );
    if (answers.every((answer) => answer === "no")) return "holds";
    // Without a reflog, the user's own commit of an edit looks like a checkout.
    const isCommitClear = this.moves !== undefined || isAgreedIn(committed, tracked, field);
    const unexcused = tracked.filter((agent) => !excused.includes(agent));
    const isCertain = isCommitClear && isSameIn(staged, committed, unexcused, field);
    const isRestored = isCertain && answers.every((answer) => answer === "yes");
    if (isRestored && !this.haveCommitsTouchedFiles(question, witnesses)) return "replaced";
    return answers.includes("yes") ? "partly replaced" : "doubtful";
  }

  /**
   * The agents whose files need not show git's work, because staging an edit has wiped out the sign of it.
   * Two other files must speak for them: the user may have edited a single one back.
   */
  private excusedEditors(question: Question, ahead: readonly Agent[], tracked: readonly Agent[]): Agent[] {
    const editors = tracked.filter((agent) => this.hasStagedNewValue(question, agent));
    const others = ahead.filter((agent) => !editors.includes(agent));
    return others.length > 1 ? editors : [];
  }

  /** Whether the user has since staged a value that neither the record nor the commit has. */
  private hasStagedNewValue(question: Question, agent: Agent): boolean {
    const { field, moment, recorded, committed, staged } = question;
    const isNew = [recorded, committed].every((state) => !isSameIn(staged, state, [agent], field));
    return isNew && this.stagedFilesOf(question, agent).some((file) => this.wasStaged(file, moment));
  }

  private wasPutBack(question: Question, agent: Agent): Answer {
    const { field, moment, recorded, head, committed, staged } = question;
    if (isSameIn(recorded, staged, [agent], field)) return "no";
    const isAsCommitted = (file: ConfigFile): boolean =>
      isSameIn(staged, committed, [agent], field) && this.timeline.history.holds(head, file);
    const isOwnEdit = (file: ConfigFile): boolean => !isAsCommitted(file) && this.wasStaged(file, moment);
    const files = this.stagedFilesOf(question, agent).filter((file) => !isOwnEdit(file));
    const answers = files.map((file) => this.wasRestored(file, moment));
    if (answers.includes("yes")) return "yes";
    return answers.includes("maybe") ? "maybe" : "no";
  }

  private revisions(): string[] {
    const visited = (this.moves ?? []).flatMap(({ from, to }) => [from, to]);
    return ["HEAD", STAGES.staged, ...visited, ...(this.isMerging ? ["MERGE_HEAD"] : [])];
  }

  /** Whether an unfinished merge may have changed the field. It has not if the field is still as HEAD has it. */
  private wasMergedIn(field: string, now: ServerState, tracked: readonly Agent[]): boolean {
    if (!this.isMerging) return false;
    const [ours, theirs] = [this.timeline.at("HEAD"), this.timeline.at("MERGE_HEAD")];
    return tracked.some(
      (agent) => !isSameIn(ours, theirs, [agent], field) && !isSameIn(ours, now, [agent], field),
    );
  }

  private fileOf(agent: Agent, field: string): ConfigFile {
    const { file, exclusionsFile = file } = this.workspace.table(agent, this.scope);
    return field.startsWith(EXCLUDED_TOOL) ? exclusionsFile : file;
  }

  /** The files through which git can put back what is staged of a field. An exclusion may stand in two. */
  private stagedFilesOf({ field, recorded, staged }: Question, agent: Agent): ConfigFile[] {
    const { file } = this.workspace.table(agent, this.scope);
    const usual = this.fileOf(agent, field);
    if (usual === file) return [file];
    const values = [recorded, staged].map((state) => valueIn(state, agent, field));
    const isExclusion = (value: string | undefined): boolean => value !== undefined && value !== NO_ENTRY;
    // Where neither has the exclusion, they differ in whether there is an entry.
    if (!values.some(isExclusion)) return [file];
    const isInEntry = isExclusion(valueIn(this.timeline.at(STAGES.staged, usual), agent, field));
    return isInEntry ? [usual, file] : [usual];
  }

  private exists(agent: Agent): boolean {
    return this.workspace.table(agent, this.scope).document !== undefined;
  }

  /**
   * Whether the user has since committed a change to each of these agents' files. That renews a file's time in
   * the index as a restore does, so their editor may have been what replaced it.
   */
  private haveCommitsTouchedFiles(question: Question, agents: readonly Agent[]): boolean {
    const commits = this.moves?.filter(({ kind }) => kind === "commit") ?? [];
    const isTouched = (file: ConfigFile): boolean =>
      commits.some(({ from, to }) => this.blobAt(from, file) !== this.blobAt(to, file));
    return agents.every((agent) => this.stagedFilesOf(question, agent).some(isTouched));
  }

  private blobAt(revision: string, file: ConfigFile): string | undefined {
    return this.timeline.history.storedAt(revision, file)?.id;
  }

  private wasStaged(file: ConfigFile, moment: Moment): boolean {
    const staged = this.blobAt(STAGES.staged, file);
    return !staged || wasStoredSince(this.timeline.history.repository, staged, moment);
  }

  /** The index keeps the time at which a file last equalled what is staged, whether git wrote it or only saw it. */
  private wasRestored(file: ConfigFile, { time }: Moment): Answer {
    const { history } = this.timeline;
    const path = history.realPath(file);
    const indexed = history.git.index().get(path);
    const writtenAt = indexed?.writtenAt;
    if (!indexed || (writtenAt !== undefined && writtenAt <= time)) return "no";

    // Git never writes into a file: it makes a new one. Windows gives that the creation time of the old.
    const stats =
      this.workspace.host.platform === "win32" ? undefined : statSync(path, { throwIfNoEntry: false });
    const createdAt = stats?.birthtimeMs || Number.POSITIVE_INFINITY;
    const predatesRecord = createdAt < time - CREATION_MS;
    if (writtenAt === undefined) return predatesRecord ? "no" : "maybe";
    const isFileOfRecord = createdAt < time + CREATION_MS;
    const wasEditedInPlace = writtenAt > createdAt + CREATION_MS;
    return isFileOfRecord && wasEditedInPlace ? "no" : "yes";
  }
}
