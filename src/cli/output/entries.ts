import type { Agent } from "../../agents/agent.ts";
import type { AddOn, State } from "../../agents/entry.ts";
import type { UserError } from "../../model/errors.ts";
import { hidesTools } from "../../model/server.ts";
import type { AgentEntry, Workspace } from "../../workspace/workspace.ts";
import { EXIT, type Session } from "../session.ts";
import { type Span, type Style, styled } from "./line.ts";

const STATE_STYLES: Readonly<Record<State, Style>> = {
  active: "green",
  pending: "yellow",
  untrusted: "yellow",
  shadowed: "dim",
  inactive: "yellow",
  disabled: "dim",
  rejected: "dim",
  blocked: "red",
  unloaded: "red",
  invalid: "red",
};

export function stateSpan({ state }: AgentEntry, text: string = state): Span {
  return styled(STATE_STYLES[state], text);
}

/** Whether the entry, or a rule outside it, hides some of its tools. */
export function isFiltered({ server, outerFilter, applied, obeyedFilter }: AgentEntry): boolean {
  if (applied) return hidesTools(applied.filter());
  return [obeyedFilter ?? server, outerFilter].some((filter) => filter && hidesTools(filter));
}

export function originJson(addOn: AddOn | undefined): object | undefined {
  return addOn && { kind: addOn.kind, name: addOn.name };
}

export function entryJson({ name, agent, table, server, state, reason, launcher }: AgentEntry): object {
  const transport = server?.transport ?? null;
  return {
    name,
    agent: agent.id,
    scope: table.scope,
    file: table.file.path,
    transport,
    state,
    reason,
    launcher: !!launcher,
    origin: originJson(table.addOn),
  };
}

/** A broken file is reported, and the others are still shown. */
export function reportBrokenFiles(
  session: Session,
  workspace: Workspace,
  agents: readonly Agent[],
  others: readonly UserError[] = [],
): UserError[] {
  const problems = agents.flatMap((agent) => workspace.configuration(agent).problems);
  const errors = [...new Set([...problems.map(({ error }) => error), ...others])];
  for (const error of errors) session.report(error);
  if (errors.length > 0) session.exitWith(EXIT.attention);
  return errors;
}
