import type { Severity } from "../../agents/diagnosis.ts";
import { DRIFT } from "../../doctor/drift.ts";
import type { Report } from "../../doctor/examine.ts";
import { type Finding, isFixable, SEVERITIES } from "../../doctor/finding.ts";
import { groupBy } from "../../model/groups.ts";
import { count, listOf } from "../../model/words.ts";
import { distinctWords, words } from "../output/advice.ts";
import { originJson } from "../output/entries.ts";
import { type Line, type Style, styled } from "../output/line.ts";
import type { Session } from "../session.ts";
import { effectsOf } from "./effects.ts";

const STYLES: Readonly<Record<Severity, Style>> = { error: "red", warning: "yellow", info: "cyan" };
const INDENT = " ".repeat(4);
const MOST_NAMED = 30;
/** For more servers than this, only the files are named. */
const MOST_WITH_LINES = 3;
/** Enough for three agents in two scopes. Of a longer list, only the start is shown. */
const MOST_POSITIONS = 6;
const FIRST_POSITIONS = 3;
/** More effects than this get a line each. */
const MOST_EFFECTS_IN_LINE = 2;

type Group = [Finding, ...Finding[]];

function causeOf({ message, refusal = "" }: Finding): string {
  return words([message, refusal]);
}

export function findingJson(finding: Finding): object {
  const { rule, severity, agent, scope, server, file, line, effect = "", hint, output } = finding;
  return {
    rule,
    severity,
    agent: agent.id,
    scope,
    server: server ?? null,
    origin: originJson(finding.entry?.table.addOn),
    file,
    line: line ?? null,
    message: words([causeOf(finding), effect]),
    hint: words(hint),
    output: output?.length ? output : undefined,
    fixable: isFixable(finding),
  };
}

function paragraph(session: Session, label: string, text: string, style?: Style): Line[] {
  const short = session.shortenFilesIn(text);
  const line = [INDENT, styled("dim", label), style ? styled(style, short) : short];
  return session.terminal.prose(line, "stdout", INDENT.length + label.length);
}

function subjectOf(session: Session, { server, file }: Finding): string {
  return server ?? session.shorten(file);
}

function subjectsOf(session: Session, findings: readonly Finding[]): string[] {
  return [...new Set(findings.map((finding) => subjectOf(session, finding)))];
}

/** Each sentence once. One that holds for only some of an item's servers starts with their names. */
function sentencesOf(
  session: Session,
  group: Group,
  say: (findings: Group) => string[],
): { common: string[]; partial: string[] } {
  const servers = groupBy(group, (finding) => subjectOf(session, finding));
  const said = servers.flatMap((findings) =>
    say(findings).map((text) => ({ text, name: subjectOf(session, findings[0]) })),
  );
  const [common, partial]: [string[], string[]] = [[], []];
  for (const alike of groupBy(said, ({ text }) => text)) {
    const [{ text }] = alike;
    if (alike.length === servers.length) common.push(text);
    else
      partial.push(
        `${listOf(
          alike.map(({ name }) => name),
          MOST_NAMED,
        )}: ${text}`,
      );
  }
  return { common, partial };
}

function positionsOf(session: Session, group: Group): string {
  const [{ severity, rule }] = group;
  const servers = groupBy(group, (finding) => subjectOf(session, finding));
  const showsLines =
    servers.length === 1 || (severity !== "info" && rule !== DRIFT.id && servers.length <= MOST_WITH_LINES);
  const show = ({ file, line }: Finding): string =>
    session.showPosition({ file, line: showsLines ? line : undefined });
  const all = new Set(group.map(show));
  if (all.size <= MOST_POSITIONS) return [...all].join(", ");
  // Each server gets a place before any gets a second.
  const shown = [...new Set([...servers.map(([first]) => show(first)), ...all])].slice(0, FIRST_POSITIONS);
  return `${shown.join(", ")} and ${all.size - shown.length} more, which --json lists`;
}

function itemLines(session: Session, group: Group): Line[] {
  const [{ severity, rule, output = [] }] = group;
  const effects = sentencesOf(session, group, effectsOf);
  const story = [causeOf(group[0]), ...effects.common];
  const paragraphs = effects.common.length > MOST_EFFECTS_IN_LINE ? story : [story.join(" ")];
  const hints = sentencesOf(session, group, (findings) => distinctWords(findings.map(({ hint }) => hint)));
  return [
    [
      "  ",
      styled(STYLES[severity], severity),
      " ",
      styled("dim", rule),
      group.some(isFixable) ? styled("green", " (fixable)") : "",
    ],
    ...[...paragraphs, ...effects.partial].flatMap((text) => paragraph(session, "", text)),
    ...output.map((text): Line => [INDENT, styled("dim", "| "), text]),
    ...paragraph(session, "at:  ", positionsOf(session, group), "dim"),
    ...[...hints.common, ...hints.partial].flatMap((hint) => paragraph(session, "fix: ", hint)),
  ];
}

function summary({ findings, servers, answered }: Report, items: readonly Group[]): Line[] {
  const tally = SEVERITIES.filter((severity) => severity !== "info")
    .map((severity) => [items.filter(([first]) => first.severity === severity).length, severity] as const)
    .filter(([amount]) => amount > 0)
    .map(([amount, severity]) => count(amount, severity));
  if (servers === 0 && findings.length === 0) return [["No servers. Add one with `mcpctl add`."]];
  const checked = `${count(servers, "server")} checked${answered > 0 ? `, ${answered} answered` : ""}`;
  const fixable = items.filter((group) => group.some(isFixable)).length;
  const offer = fixable > 0 ? [[`\`mcpctl doctor --fix\` repairs ${fixable}.`]] : [];
  return [[`${checked}: ${tally.length > 0 ? listOf(tally) : "no problems"}.`], ...offer];
}

/** Findings by server, worst first. One cause is one item, in however many agents and servers. */
export function reportLines(session: Session, report: Report): Line[] {
  const perServer = groupBy(report.findings, (finding) => [
    finding.rule,
    finding.server ?? finding.file,
    causeOf(finding),
  ]);
  // Servers that fail in their own words have causes of their own.
  const items = groupBy(perServer, ([first]) => [
    first.rule,
    causeOf(first),
    first.severity === "error",
    first.server === undefined,
    first.output,
  ]).map((groups) => groups.flat() as Group);
  const sections = groupBy(items, (group) => subjectsOf(session, group).sort()).flatMap((section): Line[] => [
    ...session.terminal.prose([styled("bold", listOf(subjectsOf(session, section[0]), MOST_NAMED))]),
    ...section.flatMap((group) => itemLines(session, group)),
    [],
  ]);
  return [...sections, ...summary(report, items)];
}
