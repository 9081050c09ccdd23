import { describeTarget } from "../../model/describe.ts";
import type { Server } from "../../model/server.ts";
import { count, listOf } from "../../model/words.ts";
import type { Clash, Conflict, Outcome, Skip } from "../../planning/outcome.ts";
import type { Session } from "../session.ts";
import { distinctWords, words } from "./advice.ts";
import { changeLines, changesJson, forEachReader, shownName, shownValues } from "./changes.ts";
import { alignColumns } from "./columns.ts";
import { errorJson } from "./error.ts";
import { type Line, type Span, type Style, styled } from "./line.ts";
import { withRenamesJoined } from "./renaming.ts";

function conflictJson({ name, scope, fields, clash }: Conflict): object {
  if (!clash) return { name, scope, fields };
  const values = Object.fromEntries(clash.values.map(({ label, text }) => [label, text ?? null]));
  return { name, scope, fields, ...clash.position, values };
}

export function outcomeJson({ changes, conflicts, skipped, notes, errors }: Outcome): object {
  return {
    changes: changesJson(changes),
    conflicts: conflicts.map(conflictJson),
    skipped: skipped.map(({ name, agent, scope, code, reason }) => ({
      name,
      agent,
      scope,
      code,
      reason: words(reason),
    })),
    notes: distinctWords(notes),
    errors: errors.map(errorJson),
  };
}

export function diffLines(diffs: readonly { diff: string }[]): Line[] {
  const styles: Readonly<Record<string, Style>> = { "+": "green", "-": "red", "@": "cyan" };
  return diffs
    .flatMap(({ diff }) => diff.split(/\r?\n/))
    .map((text) => {
      const style = /^(?:\+\+\+|---) /.test(text) ? "bold" : styles[text.charAt(0)];
      return [style ? styled(style, text) : text];
    });
}

/** Whose value a field has, and what it is. Against a new server, agents that agree share one line. */
function contestedValues(conflict: Conflict, field: string): Line[] {
  const { name, versions, proposed, renamedFrom, filledIn } = conflict;
  const valueIn = (server: Server | undefined): string | undefined =>
    shownValues(server, filledIn).get(field);
  const line = (label: Span, value: string | undefined, whenAbsent = "(not set)"): Line => [
    label,
    value ?? styled("dim", whenAbsent),
  ];
  const values = versions.map(({ entry }) => valueIn(entry?.server));
  const ofEachAgent = versions.map(({ agent, entry }, index) =>
    line(styled("cyan", agent), values[index], entry ? undefined : "(deleted)"),
  );
  if (!proposed) return ofEachAgent;
  const added = line(styled("green", renamedFrom ?? "new"), valueIn(proposed));
  if (new Set(values).size > 1) return [...ofEachAgent, added];
  // A setting that one agent alone knows is in no server, so only its name can be shown.
  if ((values[0] ?? valueIn(proposed)) === undefined) return [[styled("dim", "differs"), ""]];
  return [line(styled("cyan", renamedFrom ? name : "old"), values[0]), added];
}

/** Rows that have `heading` before the first of them. */
function under(heading: string, rows: readonly Line[]): Line[] {
  return rows.map((row, index) => [`  ${index === 0 ? heading : ""}`, ...row]);
}

function clashRows(session: Session, { position, values }: Clash): Line[] {
  const rows = values.map(({ label, text }) => [styled("cyan", label), text ?? styled("dim", "(not set)")]);
  return under(session.showPosition(position), rows);
}

/** The fields that `describeTarget` shows. */
const TARGET_FIELDS = ["transport", "command", "args", "url"];

/** Who has the server, and what else those differ in. */
function entryRows(conflict: Conflict, fields: readonly string[]): Line[] {
  const holders = { ...conflict, versions: conflict.versions.filter(({ entry }) => entry) };
  const differs = (field: string): boolean =>
    new Set(holders.versions.map(({ entry }) => shownValues(entry?.server).get(field))).size > 1;
  const targets = conflict.versions.map(({ agent, entry }) => [
    styled("cyan", agent),
    entry?.server ? describeTarget(entry.server, conflict.filledIn) : styled("dim", "(deleted)"),
  ]);
  const others = fields.filter((field) => !TARGET_FIELDS.includes(field) && differs(field));
  return [
    ...under("entry", targets),
    ...others.flatMap((field) => under(field, contestedValues(holders, field))),
  ];
}

function conflictRows(session: Session, conflict: Conflict): Line[] {
  if (conflict.clash) return clashRows(session, conflict.clash);
  const fields = [...new Set(conflict.fields.map(shownName))];
  if (conflict.isAboutEntry) return entryRows(conflict, fields);
  return fields.flatMap((field) => under(field, contestedValues(conflict, field)));
}

/** What is contested, with the values that it has. */
export async function conflictLines(session: Session, conflict: Conflict): Promise<Line[]> {
  const { name, scope } = conflict;
  return [
    [styled("red", "conflict"), " ", styled("bold", name), ` (${scope})`],
    ...(await alignColumns(conflictRows(session, conflict))),
  ];
}

/** Agents that were skipped for one reason share a line. */
function skipLines(session: Session, skipped: readonly Skip[]): Line[] {
  const groups = new Map<string, Skip & { agents: string[] }>();
  for (const skip of skipped) {
    const key = JSON.stringify([skip.name, skip.scope, words(skip.reason)]);
    groups.set(key, { ...skip, agents: [...(groups.get(key)?.agents ?? []), skip.agent] });
  }
  return Array.from(groups.values(), ({ name, scope, agents, reason, part }) => [
    styled("yellow", "skipped"),
    part ? ` ${part} of ` : " ",
    styled("bold", name),
    ` in ${listOf(agents)} (${scope}): ${session.shortenFilesIn(words(reason))}`,
  ]);
}

export async function outcomeLines(
  session: Session,
  outcome: Outcome,
  isPreview: boolean,
  whenIdle = "Nothing to change.",
): Promise<Line[]> {
  const { conflicts, skipped, notes, explanations = [], errors, isUnfinished } = outcome;
  const changes = withRenamesJoined(outcome);
  const closing =
    isPreview && changes.length > 0
      ? [...explanations, `${count(forEachReader(changes).length, "change")} planned; nothing was written.`]
      : notes;
  const isIdle = !isUnfinished && [changes, skipped, conflicts, errors].every((items) => items.length === 0);
  const prose = (lines: readonly Line[]): Line[] => lines.flatMap((line) => session.terminal.prose(line));
  const sections: Line[][] = [
    await changeLines(session, changes),
    prose(skipLines(session, skipped)),
    ...(await Promise.all(conflicts.map((conflict) => conflictLines(session, conflict)))),
    prose(distinctWords(conflicts.map(({ hint }) => hint)).map((hint) => [hint])),
    prose(
      distinctWords([...closing, ...(isIdle ? [whenIdle] : [])]).map((note) => [
        session.shortenFilesIn(note),
      ]),
    ),
  ].filter((section) => section.length > 0);
  return sections.flatMap((section, index) => (index === 0 ? section : [[], ...section]));
}
