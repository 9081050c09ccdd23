import type { Command } from "commander";
import { requireCovered, serversToMention } from "../../doctor/coverage.ts";
import { type DoctorFocus, examine, type Report } from "../../doctor/examine.ts";
import { type Finding, isFixable } from "../../doctor/finding.ts";
import { UserError } from "../../model/errors.ts";
import type { Conversion } from "../../model/message.ts";
import { didYouMean } from "../../model/slips.ts";
import { conversionsPast } from "../../operations/conversions.ts";
import type { Skip } from "../../planning/outcome.ts";
import type { UnselectedServer } from "../../workspace/unselected.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { probing } from "../doctor/probing.ts";
import { findingJson, reportLines } from "../doctor/report.ts";
import {
  collectList,
  type FocusOptions,
  focusOf,
  type WriteOptions,
  withExamples,
  withFocus,
  withWriting,
} from "../options.ts";
import { errorsJson } from "../output/error.ts";
import { unselectedJson, unselectedLines } from "../output/unselected.ts";
import { EXIT, type Session } from "../session.ts";

interface Options extends FocusOptions, WriteOptions {
  readonly offline?: boolean;
  readonly fix?: boolean;
  readonly strict?: boolean;
  readonly ignore?: string[];
}

async function checkRuleIds(ids: readonly string[]): Promise<void> {
  const { allRules } = await import("../../doctor/catalogue.ts");
  const known = (await allRules()).map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown === undefined) return;
  throw new UserError("not-found", `there is no rule "${unknown}"`, didYouMean(unknown, known));
}

async function doctor(session: Session, names: string[], options: Options): Promise<void> {
  const { host, terminal } = session;
  const focus: DoctorFocus = {
    ...focusOf(options),
    names: names.length > 0 ? [...new Set(names)] : undefined,
    ignore: options.ignore,
  };
  const live = options.offline ? undefined : probing(session, options);
  if (options.ignore) await checkRuleIds(options.ignore);

  let workspace = new Workspace(host);
  let unchecked: UnselectedServer[] = [];
  const look = async (): Promise<Report> => {
    const findConversions = (skipped: readonly Skip[]): Conversion[] => conversionsPast(workspace, skipped);
    const report = await examine(workspace, { ...focus, findConversions }, live, () => {
      unchecked = focus.names ? [] : serversToMention(workspace, focus);
    });
    // A name may stand in a broken file, or where no agent reads it, and then the findings say so.
    const explains = (name: string, { server, rule }: Finding): boolean =>
      server === name || rule === "file-unreadable";
    for (const name of names) {
      if (!report.findings.some((finding) => explains(name, finding))) requireCovered(workspace, name, focus);
    }
    return report;
  };

  let report = await look();
  let fixes: object = options.fix ? { changes: [], conflicts: [], skipped: [], notes: [], errors: [] } : {};
  if (options.fix && report.findings.some(isFixable)) {
    const { fix } = await import("../doctor/fix.ts");
    const done = await fix(session, options, focus, report.findings);
    fixes = done.json;
    if (done.hasWritten) {
      workspace = new Workspace(host);
      report = await look();
    }
  }

  // mcpctl's own settings are no agent's file, so no rule speaks of them.
  const { selection } = workspace;
  const errors = selection.errors();
  for (const error of errors) session.report(error);
  terminal.warn(selection.notesOnUnknownAgents().map((note) => [note]));
  if (options.json) {
    const unselected = unselectedJson(unchecked);
    terminal.json({
      findings: report.findings.map(findingJson),
      unselected,
      ...fixes,
      ...(errors.length > 0 && { errors: errorsJson(errors) }),
    });
  } else
    terminal.print([...reportLines(session, report), ...unselectedLines(terminal, workspace, unchecked)]);
  const fails = ({ severity }: Finding): boolean =>
    severity === "error" || (severity === "warning" && !!options.strict);
  if (errors.length > 0 || report.findings.some(fails)) session.exitWith(EXIT.attention);
}

export function define(command: Command, session: Session): void {
  withWriting(
    withFocus(command)
      .description("find out why a server does not work, and repair it")
      .argument("[names...]", "check only these servers")
      .option("--offline", "read the files only; start and contact nothing")
      .option("--strict", "exit 1 on warnings too")
      .option("--ignore <rules>", "leave out these rules' findings", collectList)
      .option("--fix", "repair what has one right answer"),
  ).action((names: string[], options: Options) => doctor(session, names, options));
  withExamples(command, "mcpctl doctor", "mcpctl doctor files --fix", "mcpctl doctor --offline --strict");
}
