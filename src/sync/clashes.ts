import { lineOf } from "../formats/locate.ts";
import { parseDocument } from "../formats/parse.ts";
import { applyPatches } from "../formats/splices.ts";
import type { Document } from "../formats/types.ts";
import { type Position, unlessFailing } from "../model/errors.ts";
import { type DataObject, type Path, valueAt } from "../model/json.ts";
import type { Message } from "../model/message.ts";
import { maskedJson } from "../model/secrets.ts";
import { suspectsIn } from "../model/suspects.ts";
import type { Conflict } from "../planning/outcome.ts";
import { mergeData } from "./merge-data.ts";

/*
 * Describes a value that a merge has left in two ways, where no field of a server shows the difference.
 */

/** One of the two versions of a file, or of a table in it. */
interface Version {
  readonly label: string;
  readonly data: DataObject;
}

type Part = "both" | "ours" | "ancestor" | "theirs";

/** The part of a conflicted file that each of git's markers opens. */
const OPENED_BY: ReadonlyMap<string, Part> = new Map([
  ["<<<<<<<", "ours"],
  ["|||||||", "ancestor"],
  ["=======", "theirs"],
  [">>>>>>>", "both"],
]);

/** One side of a text with conflict markers. The other lines are left blank, so that each keeps its number. */
function sideOf(text: string, side: Part): string {
  let part: Part = "both";
  const lines = text.split("\n").map((line) => {
    const opened = OPENED_BY.get(line.slice(0, 7));
    part = opened ?? part;
    return !opened && (part === "both" || part === side) ? line : "";
  });
  return lines.join("\n");
}

/** Where a key stands in a file with conflict markers. If neither side can be read, it is the first marker. */
export function lineAmongMarkers({ file, format, text }: Document, path: Path): number | undefined {
  for (const side of ["ours", "theirs"] as const) {
    const document = unlessFailing(() => parseDocument(file, format, sideOf(text, side)));
    if (document && valueAt(document.data, path) !== undefined) return lineOf(document, path);
  }
  return text.split("\n").findIndex((line) => line.startsWith("<<<<<<<")) + 1 || undefined;
}

/** Where a key first stands in a file that has a table twice. */
export function lineAmongRepeats(
  { file, format, text, repairs = [] }: Document,
  path: Path,
): number | undefined {
  const blanked = repairs.map((repair) => ({
    ...repair,
    text: text.slice(repair.start, repair.end).replace(/[^\r\n]/g, ""),
  }));
  const document = unlessFailing(() => parseDocument(file, format, applyPatches(text, blanked).text));
  return document && lineOf(document, path);
}

/** What to hide of a version. The command that marks its argument as a password may stand in the other only. */
function suspectsOf(own: DataObject, versions: readonly Version[]): string[] {
  const never = (): boolean => false;
  return versions.flatMap(({ data }) => suspectsIn(mergeData({}, own, data, never, never).merged));
}

export function clashAt(
  position: Position,
  path: Path,
  versions: readonly Version[],
  hint: Message,
): Conflict {
  const values = versions.map(({ label, data }) => {
    const value = valueAt(data, path);
    return { label, text: value === undefined ? undefined : maskedJson(value, suspectsOf(data, versions)) };
  });
  return {
    name: path.join("."),
    scope: "project",
    fields: [],
    versions: [],
    clash: { position, values },
    hint,
  };
}
