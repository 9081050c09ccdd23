import type { Agent } from "../agents/agent.ts";
import type { Edits } from "../agents/configuration.ts";
import type { Touched } from "../base/agreement.ts";
import { launchFingerprint } from "../base/base.ts";
import { type ScopedName, scopedKey } from "../base/sides.ts";
import type { UserError } from "../model/errors.ts";
import { remembered } from "../model/groups.ts";
import type { Message } from "../model/message.ts";
import type { Refusal } from "../model/refusal.ts";
import type { Scope, Server } from "../model/server.ts";
import { type FileEdit, isSameEdit } from "../transaction/plan.ts";
import { isKeptOut, readersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { type PutOptions, planEntry, type WritePolicy } from "./entry-plan.ts";
import { LauncherNotes } from "./launcher-notes.ts";
import { refuseLikeName } from "./name-guard.ts";
import type { Conflict, ServerChange, Skip } from "./outcome.ts";
import { refuseToRemove } from "./removal-guard.ts";
import { type Target, targetOf } from "./target.ts";

export type { PutOptions, Target, WritePolicy };
export { targetOf };

type ChangeDetails = Pick<ServerChange, "forgetsOldValues" | "before" | "after" | "origins" | "readers">;

/** Collects a command's changes as data. `put` checks each server that it writes, in `planEntry`; `change` checks nothing. */
export class Draft {
  readonly changes: ServerChange[] = [];
  readonly skipped: Skip[] = [];
  readonly conflicts: Conflict[] = [];
  readonly errors: UserError[] = [];
  readonly notes = new Set<Message>();
  /** The names of the secrets that the command stores before it writes. */
  readonly storedSecrets = new Set<string>();
  readonly launcherNotes = new LauncherNotes();
  /** The workspace without any of the changes. */
  readonly original: Workspace;
  private readonly touchedByKey = new Map<string, Touched>();
  private readonly sharedWrites = new Map<string, boolean>();
  private readonly deferred: ((after: Workspace) => void)[] = [];

  constructor(
    public workspace: Workspace,
    readonly policy: WritePolicy & Focus = {},
  ) {
    this.original = workspace;
  }

  /** The servers whose bases the command is to record. */
  get touched(): Touched[] {
    return [...this.touchedByKey.values()];
  }

  /** Makes the target's entry mean `server` to every agent that reads it. Returns false, with a skip, when it cannot. */
  put(target: Target, server: Server, options: PutOptions = {}): boolean {
    const { agent, scope, name } = target;
    const readers = readersOf(this.workspace, agent, scope, name, this.policy.agents);
    const [writer] = readers;
    const key = `${writer.id} ${scope} ${name}`;
    // Each reader of a shared table may ask for its entry, which is written once.
    const isWritten =
      this.sharedWrites.get(key) ?? this.write({ agent: writer, scope, name }, readers, server, options);
    if (readers.length > 1) this.sharedWrites.set(key, isWritten);
    if (isWritten) this.touch(target, options.isUsersOwn && server);
    return isWritten;
  }

  /** Removes an entry, unless `refuseToRemove` objects. `along` are edits that go with it. */
  remove(
    entry: AgentEntry,
    leaving: readonly Agent[],
    along: readonly FileEdit[] = [],
    joining: readonly Agent[] = [],
  ): boolean {
    if (entry.table.error) throw entry.table.error;
    const target = targetOf(entry);
    const refusal = refuseToRemove(this.workspace, target, entry, leaving, joining);
    if (refusal) return this.skip(target, refusal);
    const erasure = this.workspace.configuration(entry.agent).erase(entry);
    if ("code" in erasure) return this.skip(target, erasure);
    const more = along.filter((edit) => !erasure.some((other) => isSameEdit(other, edit)));
    this.change(target, "remove", [...erasure, ...more]);
    this.touch(target);
    return true;
  }

  /** Records edits under one action, or a skip if they are a refusal. Edits without effect are dropped. */
  change(target: Target, action: string, edits: Edits, details: ChangeDetails = {}): boolean {
    if ("code" in edits) return this.skip(target, edits);
    const { agent, scope, name } = target;
    const { forgetsOldValues, before, after, origins, readers } = details;
    const effective = edits.filter((edit) => this.workspace.snapshot.isChangedBy(edit));
    const shown = effective.find(({ order }) => !order) ?? effective[0];
    if (shown) {
      this.changes.push({
        name,
        agent: agent.id,
        scope,
        action,
        file: shown.file.path,
        edits: effective,
        forgetsOldValues,
        before,
        after,
        origins,
        readers,
      });
    }
    return true;
  }

  /** Records which agents a server belongs in; with none, that it belongs in the default ones. */
  pin(scope: Scope, name: string, agents: readonly Agent[] | undefined): void {
    if (scope === "local") return;
    const settings = this.workspace.settings(scope);
    const edits = settings.pin(name, agents).filter((edit) => this.workspace.snapshot.isChangedBy(edit));
    if (edits.length === 0) return;
    const agent = agents?.map(({ id }) => id).join(",") ?? "all";
    this.changes.push({
      name,
      agent,
      scope,
      action: agents ? "pin" : "unpin",
      file: settings.file.path,
      edits,
    });
  }

  /** Takes out the pin of a server that has left its agents, unless it still keeps a reader from an entry that stays. */
  dropPin(scope: Scope, name: string, outlook?: Workspace): void {
    if (!this.workspace.selection.isPinned(scope, name)) return;
    const after = outlook ?? this.outlook();
    const needsIt = (agent: Agent): boolean =>
      isKeptOut(after, agent, scope, name) && !!after.entry(agent, scope, name);
    if (!after.selection.receivers(scope).some(needsIt)) this.pin(scope, name, undefined);
  }

  /** Marks a server whose base the command is to record. `put` and `remove` do so themselves. */
  markTouched({ scope, name }: ScopedName): Touched {
    return remembered(this.touchedByKey, scopedKey({ scope, name }), () => ({
      scope,
      name,
      agents: new Set(),
    }));
  }

  skip({ agent, scope, name }: Target, refusal: Refusal): false {
    this.skipped.push({ ...refusal, name, agent: agent.id, scope });
    return false;
  }

  /** The workspace with the changes so far. */
  outlook(): Workspace {
    return this.original.after(this.changes.flatMap(({ edits }) => edits));
  }

  /** Keeps a step for `withDeferred`. Each outlook reads the files anew, so many servers' steps share one. */
  defer(step: (after: Workspace) => void): void {
    this.deferred.push(step);
  }

  /** Runs `work`, and then the steps that it has deferred. If it throws, they are dropped. */
  withDeferred<T>(work: () => T): T {
    try {
      const result = work();
      if (this.deferred.length === 0) return result;
      const after = this.outlook();
      for (const step of this.deferred) step(after);
      return result;
    } finally {
      this.deferred.length = 0;
    }
  }

  /** Makes later steps see the changes so far, as a move must see its own removal. */
  advance(): Workspace {
    this.sharedWrites.clear();
    this.workspace = this.outlook();
    return this.workspace;
  }

  /** Whose change it is. Writing a shared entry may do no more than take out another reader's own copy. */
  private readerChangedBy(
    { agent, scope }: Target,
    readers: readonly Agent[],
    edits: readonly FileEdit[],
  ): Agent {
    if (readers.length === 1) return agent;
    const effective = edits.filter((edit) => this.workspace.snapshot.isChangedBy(edit));
    const hasAll = (reader: Agent): boolean =>
      effective.every((edit) =>
        this.workspace.tables(reader, scope).some(({ file }) => file.path === edit.file.path),
      );
    return readers.find(hasAll) ?? agent;
  }

  private write(target: Target, readers: readonly Agent[], server: Server, options: PutOptions): boolean {
    const misnamed = refuseLikeName(this.workspace, target, this.changes, options.basedOn?.name);
    if (misnamed) return this.skip(target, misnamed);
    const planned = planEntry(this.workspace, target, readers, server, { ...this.policy, ...options });
    if (planned === undefined) return true;
    if ("code" in planned) return this.skip(target, planned);
    const { action, edits, before, notes } = planned;
    // A rule beside the entry is nothing to the table's other readers.
    const { file } = this.workspace.tableFor(target.agent, target.scope, target.name);
    const isShared =
      readers.length > 1 &&
      edits.some((edit) => edit.file.path === file.path && this.workspace.snapshot.isChangedBy(edit));
    const getsIt = (reader: Agent): boolean => !isKeptOut(this.workspace, reader, target.scope, target.name);
    const details = {
      ...options,
      before,
      after: server,
      readers: isShared ? readers.filter(getsIt).map(({ id }) => id) : undefined,
    };
    for (const note of notes) this.notes.add(note);
    this.launcherNotes.add(target.name, planned);
    return this.change(
      { ...target, agent: this.readerChangedBy(target, readers, edits) },
      action,
      edits,
      details,
    );
  }

  private touch({ agent, scope, name }: Target, given?: Server | false): void {
    const touched = this.markTouched({ scope, name });
    touched.agents.add(agent);
    if (given) touched.added ??= launchFingerprint(given);
  }
}
