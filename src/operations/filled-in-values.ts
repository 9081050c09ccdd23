import { unlessFailing } from "../model/errors.ts";
import { labelOf, type Scope, type Server, type Slot, slotsOf } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import type { Conflict, Outcome, ServerChange } from "../planning/outcome.ts";
import { compare } from "../sync/comparison.ts";
import type { Plan } from "../transaction/plan.ts";
import { entriesHere } from "../workspace/subdirectory.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/*
 * `gemini mcp add` saves other servers with their references filled in, and such a value may be a password that
 * reads like any other word. Until a sync has put the references back, these values must stay off the screen.
 */

const textOf = ({ value }: Slot): string => formatTemplate(value);

function textsOf(server: Server | undefined): string[] {
  return server ? slotsOf(server).map(textOf) : [];
}

function fieldOf(slot: Slot): string {
  if (slot.field === "args") return "args";
  return slot.field === "headers" ? labelOf(slot).toLowerCase() : labelOf(slot);
}

/** The entry's values that sync would put a reference back in, or would ask about for that reason. */
export function filledInValues(workspace: Workspace, { agent, table, name, server }: AgentEntry): string[] {
  if (!agent.dialect.expandsOnSave || !table.writable || !server) return [];
  const scope = table.scope as Scope;
  const comparison = unlessFailing(() =>
    compare(workspace, { scope, name }, workspace.selection.of(scope, name)),
  );
  const sides = comparison?.sides ?? [];
  const own = sides.find(({ entry }) => entry.agent === agent);
  if (!own?.expansion) return [];
  const { restored, doubtful } = own.expansion;
  const kept = textsOf(restored.server);
  const elsewhere = sides.flatMap((side) => (side.expansion ? [] : textsOf(side.entry.server)));
  const isDoubtful = (slot: Slot): boolean =>
    doubtful.includes(fieldOf(slot)) && !elsewhere.includes(textOf(slot));
  return slotsOf(server)
    .filter((slot) => !kept.includes(textOf(slot)) || isDoubtful(slot))
    .map(textOf);
}

/**
 * Those of every entry in the files that a plan edits, since a diff also shows an entry's neighbours. The undo of
 * a sync brings such values back.
 */
export function filledInValuesNear(workspace: Workspace, { changes, undoes }: Plan): string[] {
  const edits = changes.flatMap((change) => change.edits);
  const paths = new Set(edits.map(({ file }) => file.path));
  const agents = workspace.selection.inView().filter(({ dialect }) => dialect.expandsOnSave);
  const valuesIn = (view: Workspace): string[] =>
    entriesHere(view, { agents })
      .filter(({ table }) => paths.has(table.file.path))
      .flatMap((entry) => filledInValues(view, entry));
  return (undoes ? [workspace, workspace.after(edits)] : [workspace]).flatMap(valuesIn);
}

export function conflictWithFilledIn(workspace: Workspace, conflict: Conflict): Conflict {
  const entries = conflict.versions.flatMap(({ entry }) => entry ?? []);
  return { ...conflict, filledIn: entries.flatMap((entry) => filledInValues(workspace, entry)) };
}

/** The outcome, with the values that must be masked in its conflicts and in what its changes replace. */
export function withFilledIn<O extends Outcome>(workspace: Workspace, outcome: O): O {
  const changeWithFilledIn = (change: ServerChange): ServerChange => {
    const { agent, scope, name, before } = change;
    const entries = before ? workspace.entries(name, { scope }) : [];
    const own = entries.filter((entry) => entry.agent.id === agent);
    return { ...change, filledIn: own.flatMap((entry) => filledInValues(workspace, entry)) };
  };
  return {
    ...outcome,
    changes: outcome.changes.map(changeWithFilledIn),
    conflicts: outcome.conflicts.map((conflict) => conflictWithFilledIn(workspace, conflict)),
  };
}
