import { examine } from "../../doctor/examine.ts";
import { listOf } from "../../model/words.ts";
import { defaultScope } from "../../operations/receivers.ts";
import { isSeenByAgents } from "../../planning/next-steps.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { probing } from "../doctor/probing.ts";
import { reportLines } from "../doctor/report.ts";
import { focusOf } from "../options.ts";
import { EXIT, type Session } from "../session.ts";
import type { Added, AddingOptions } from "./additions.ts";

/** Has doctor start what was just added. A server that fails stays, since the cure is often outside its entry. */
export async function checkAdded(session: Session, options: AddingOptions, added: Added): Promise<void> {
  const { terminal } = session;
  const names = [...new Set(added.outcome.changes.filter(isSeenByAgents).map(({ name }) => name))];
  if (names.length === 0 || added.isUnseen || options.dryRun) return;
  terminal.print([[], [`Checking ${listOf(names)}…`]]);
  const focus = { ...focusOf(options), scope: defaultScope(focusOf(options)), names };
  // The notes above have said that the project waits for trust.
  const ignore = ["not-trusted"];
  const report = await examine(new Workspace(session.host), { ...focus, ignore }, probing(session, options));
  const hasErrors = report.findings.some(({ severity }) => severity === "error");
  if (!hasErrors && report.answered === names.length) return terminal.print([[`${listOf(names)} answered.`]]);
  const next = `\`mcpctl doctor ${names.join(" ")}\` checks again, and \`mcpctl undo\` takes it out.`;
  terminal.print([...reportLines(session, report), ...terminal.prose([next])]);
  if (hasErrors) session.exitWith(EXIT.attention);
}
