import type { Fault } from "../agents/diagnosis.ts";
import type { Entry } from "../agents/entry.ts";
import { covers, requireCovered } from "../doctor/coverage.ts";
import { serverToStart, type ViewedEntry, viewsOf } from "../doctor/view.ts";
import { type ErrorCode, UserError } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import { textOf } from "../model/message.ts";
import { didYouMean } from "../model/slips.ts";
import type { FailureKind } from "../probe/result.ts";
import { entriesHere } from "../workspace/subdirectory.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";

/*
 * Where `tools` and `call` get a server's tools from, and what they say when they cannot.
 */

export const FAILURE_CODES: Readonly<Record<FailureKind, ErrorCode>> = {
  "command-not-found": "cannot-start",
  "cwd-not-found": "cannot-start",
  "not-executable": "cannot-start",
  crashed: "cannot-start",
  invalid: "invalid-entry",
  timeout: "timeout",
  junk: "protocol",
  "web-page": "protocol",
  flood: "protocol",
  protocol: "protocol",
  http: "protocol",
  "wrong-transport": "protocol",
  refused: "connection",
  dns: "connection",
  tls: "connection",
  tool: "tool-failed",
  unauthorized: "login-required",
};

/** The entry that each agent starts in this directory for this name, or for every name. */
export async function entriesToStart(
  workspace: Workspace,
  focus: Focus,
  name?: string,
): Promise<ViewedEntry[]> {
  if (name !== undefined) requireCovered(workspace, name, focus);
  const views = await viewsOf(workspace, focus.agents ?? workspace.selection.inView());
  // A profile's server can be asked for. Any other inactive one is not there when its agent starts in this directory.
  const startsHere = (entry: Entry): boolean =>
    !!serverToStart(entry) && (entry.state !== "inactive" || entry.table.addOn?.kind === "profile");
  const startable = views.flatMap((view) =>
    entriesHere(workspace, { agents: [view.agent], scope: focus.scope }, name)
      .filter((entry) => startsHere(entry) && covers(workspace, focus, view.agent, entry))
      .map((entry): ViewedEntry => [view, entry]),
  );
  const rivals = groupBy(startable, ([{ agent }, entry]) => `${agent.id} ${entry.name}`);
  return rivals.flatMap((entries) => entries.slice(-1));
}

/**
 * A finding in one text. Only its effect names a withheld variable, and its hint is then given too: doctor
 * may see no failure once another agent's start has filled the runner's cache.
 */
export function causeInWords(rule: string, { message, effect = "", hint }: Fault): string {
  return textOf([message, effect, rule === "variable-withheld" ? hint : ""]);
}

/** For a name that has no entry to start. */
export function whyNotStarted(workspace: Workspace, name: string, focus: Focus): string {
  const { state, reason } =
    entriesHere(workspace, focus, name).findLast((entry) => covers(workspace, focus, entry.agent, entry)) ??
    {};
  const wayOut =
    state === "disabled" ? `\`mcpctl enable ${name}\` turns it on.` : `\`mcpctl doctor ${name}\` tells more.`;
  return `It is ${state}: ${reason}. ${wayOut}`;
}

export function noSuchTool(server: string, tool: string, tools: readonly { name: string }[]): UserError {
  const names = tools.map(({ name }) => name);
  return new UserError(
    "not-found",
    `the server has no tool "${tool}"`,
    didYouMean(tool, names) ?? `\`mcpctl tools ${server}\` lists its tools.`,
  );
}
