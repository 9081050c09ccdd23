import { type Agent, isOff } from "../agents/agent.ts";
import { means } from "../agents/express.ts";
import { differingFields, type Fields, fromFields, toFields } from "../model/fields.ts";
import { narrowed, type Scope, type Server } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { Bookkeeping } from "../store/plan.ts";
import type { Base, Hashes, Memory } from "../workspace/base.ts";
import { type Draft, type Target, targetOf } from "../workspace/draft.ts";
import { restrictionsFor } from "../workspace/restrictions.ts";
import { canHold, type Side, sidesOf } from "../workspace/sides.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { changedFields, merge } from "./merge.ts";

export interface ServerSyncOptions {
  /** The agents that the server belongs in. */
  readonly agents: readonly Agent[];
  readonly mayWrite: (agent: Agent) => boolean;
  /** This agent's entry wins outright. */
  readonly from?: Agent;
  /** This agent wins a conflict. */
  readonly prefer?: Agent;
  readonly prune: boolean;
}

/** A server that one agent has deleted and others still hold. */
export interface Deletion {
  readonly name: string;
  readonly scope: Scope;
  readonly deletedFrom: readonly Agent[];
  readonly heldBy: readonly Agent[];
}

/** Whether each value of the merge is one that these sides already have. */
function vouchesFor(sides: readonly Side[], merged: Fields): boolean {
  const [first = [], ...others] = sides.map(
    (side) => new Set(differingFields(side.fields, merged).filter((field) => canHold(side, field))),
  );
  return ![...first].some((field) => others.every((novelties) => novelties.has(field)));
}

/** Brings one server into line within one scope. */
export class ServerSync {
  /** Set when a deletion waits for the user's word. */
  deletion?: Deletion;
  private readonly workspace: Workspace;
  private readonly base: Base;
  private readonly memory: Memory;
  private readonly entries: readonly AgentEntry[];
  private readonly sides: readonly Side[];
  private readonly absent: readonly Agent[];
  /** The new settled values; undefined while the base must stay as it is. */
  private settled?: Hashes;
  private isPruned = false;

  constructor(
    private readonly draft: Draft,
    readonly scope: Scope,
    readonly name: string,
    private readonly options: ServerSyncOptions,
  ) {
    const { agents } = options;
    this.workspace = draft.workspace;
    this.base = this.workspace.base(scope);
    this.memory = this.base.recall(name);
    this.entries = agents.flatMap((agent) => this.workspace.entry(agent, scope, name) ?? []);
    this.sides = sidesOf(this.workspace, scope, name, agents, this.memory);
    this.absent = agents.filter((agent) => !this.entries.some((entry) => entry.agent === agent));
  }

  plan(): void {
    const { from, prefer } = this.options;
    const winner = from ?? prefer;
    const deleters = this.absent.filter(
      (agent) => this.memory.agents.has(agent.id) && this.workspace.source(agent, this.scope).document,
    );
    const winningSide = this.sides.find(({ entry }) => entry.agent === winner);
    const winnerDeleted = !!winner && deleters.includes(winner);
    if (this.entries.length === 0) {
      this.isPruned = true;
    } else if (from && !winningSide && !winnerDeleted) {
      this.reportUnusable(this.entries.filter(({ agent }) => agent === from));
    } else if (deleters.length === 0 || (from && winningSide)) {
      this.reconcile(winningSide);
    } else {
      const edited = this.sides.flatMap((side) => changedFields(side, this.base.hashOf));
      if (edited.length === 0) this.spreadDeletion(deleters, this.options.prune);
      else if (winnerDeleted) this.spreadDeletion(deleters, this.options.prune || !from);
      else if (winningSide) this.reconcile(winningSide);
      else this.conflict([...new Set(edited)], deleters);
    }
  }

  /** The base after the plan. `after` is the workspace with every change made. */
  bookkeeping(after: Workspace): Bookkeeping[] {
    const { scope, name, memory, settled } = this;
    if (!settled && !this.isPruned) return [];
    const agents = new Map(memory.agents);
    const gone = this.options.agents.filter((agent) => !after.entry(agent, scope, name));
    // While any agent keeps a deleted server, the deletion has to be remembered.
    if (!settled && gone.length < this.options.agents.length) return [];
    for (const { id } of gone) agents.delete(id);
    const next = { ...memory, settled: settled ?? memory.settled, agents };
    for (const { entry, fields } of sidesOf(after, scope, name, this.options.agents, next)) {
      agents.set(entry.agent.id, this.base.hashesOf(fields));
    }
    return this.base.remember(name, next);
  }

  private reconcile(winner: Side | undefined): void {
    const { sides, draft } = this;
    this.reportUnusable(this.entries);
    if (sides.length === 0) return;
    const preference = winner && { side: winner, wholly: !!this.options.from };
    const merged = merge(sides, this.memory.settled, this.base.hashOf, preference);
    if (merged.conflicts.length > 0) {
      this.conflict(merged.conflicts, []);
      return;
    }

    const missing = this.absent.filter(this.options.mayWrite);
    const off = this.entries.find(isOff);
    const doubt = missing.length > 0 ? this.doubt() : undefined;
    const created = off || doubt ? [] : missing;
    const agreed = fromFields(merged.fields);
    const server = created.length > 0 ? this.withOuterRestrictions(agreed, created) : agreed;
    if (off) {
      for (const agent of missing)
        draft.skip(this.target(agent), `it is ${off.state} in ${off.agent.title}`, true);
    }

    if (doubt && !off) for (const agent of missing) draft.skip(this.target(agent), doubt);
    const running = sides.filter(({ entry }) => !isOff(entry));
    if (off && !vouchesFor(running, merged.fields)) {
      const reason = `the change comes from ${off.agent.title}, where the server is ${off.state}`;
      for (const { entry } of running) draft.skip(targetOf(entry), reason, true);
      return;
    }

    for (const side of sides.filter(({ entry }) => this.options.mayWrite(entry.agent))) {
      // A hand edit of a launcher entry may need a variable forwarded, or no launcher any more.
      const refresh =
        !!side.entry.launcher && !!side.base && changedFields(side, this.base.hashOf).length > 0;
      if (refresh || !means(side.entry.agent.dialect, side.entry, server))
        draft.put(targetOf(side.entry), server, { refresh });
    }
    for (const agent of created) draft.put(this.target(agent), server);
    const carried = [...toFields(server)].filter(
      ([key, { meaning }]) => merged.fields.get(key)?.meaning !== meaning,
    );
    this.settled = new Map([...merged.settled, ...this.base.hashesOf(new Map(carried))]);
  }

  /** Why it cannot be known whether the server is turned off or restricted where it is. */
  private doubt(): string | undefined {
    const broken = this.entries
      .flatMap(({ agent }) => this.workspace.configuration(agent).problems)
      .find(({ kind, scope }) => kind === "unreadable" && (scope === "user" || scope === "local"));
    return broken && `${broken.file.path} cannot be read, and may turn it off or restrict it`;
  }

  private withOuterRestrictions(server: Server, created: readonly Agent[]): Server {
    return { ...server, ...narrowed(server, restrictionsFor(this.workspace, this.entries, created, this)) };
  }

  /** Entries that are neither copied nor overwritten. */
  private reportUnusable(entries: readonly AgentEntry[]): void {
    for (const entry of entries.filter((one) => !this.sides.some((side) => side.entry === one))) {
      const { agent, bound, state, reason } = entry;
      if (state === "invalid") this.draft.skip(targetOf(entry), `the entry is invalid: ${reason}`);
      if (state === "invalid" || !bound || this.sides.length > 0) continue;
      for (const other of this.absent.filter(this.options.mayWrite)) {
        const pin = `mcpctl pin ${this.name} --agent ${agent.id} --scope ${this.scope}`;
        this.draft.skip(
          this.target(other),
          `it works in ${agent.title} only, because ${bound}; \`${pin}\` keeps it there`,
          isOff(entry),
        );
      }
    }
  }

  private spreadDeletion(deletedFrom: readonly Agent[], prune: boolean): void {
    const { name, scope, draft } = this;
    const removable = this.sides
      .map(({ entry }) => entry)
      .filter(({ agent }) => this.options.mayWrite(agent));
    this.isPruned = prune;
    if (!prune && removable.length > 0)
      this.deletion = { name, scope, deletedFrom, heldBy: removable.map(({ agent }) => agent) };
    const reason = `it was deleted from ${listOf(deletedFrom.map(({ title }) => title))}; --prune removes it here too`;
    for (const entry of removable) {
      if (prune) draft.remove(entry);
      else draft.skip(targetOf(entry), reason, true);
    }
  }

  private conflict(fields: readonly string[], deleters: readonly Agent[]): void {
    const versions = [
      ...this.sides.map(({ entry }) => ({ agent: entry.agent.id, entry })),
      ...deleters.map(({ id }) => ({ agent: id })),
    ];
    const hint = "Make them agree, or choose one with `mcpctl sync --prefer <agent>`.";
    this.draft.conflicts.push({ name: this.name, scope: this.scope, fields, versions, hint });
  }

  private target(agent: Agent): Target {
    return { agent, scope: this.scope, name: this.name };
  }
}
