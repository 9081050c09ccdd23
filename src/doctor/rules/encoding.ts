import type { Fix } from "../../agents/diagnosis.ts";
import type { ServerTable } from "../../agents/entry.ts";
import { parseAnyEncoding } from "../../formats/parse.ts";
import { unlessFailing } from "../../model/errors.ts";
import { Snapshot } from "../../transaction/snapshot.ts";

/**
 * The fix that saves a table's UTF-16 file as UTF-8, if the file parses. It works only on a snapshot that has
 * read the file as UTF-16, which this makes `snapshot` do.
 */
export function conversionOf(
  { file, writable, error, document }: ServerTable,
  snapshot = new Snapshot(),
): Fix | undefined {
  if (!writable || (error?.code !== "encoding" && !document?.utf16)) return undefined;
  if (!unlessFailing(() => snapshot.readWith(file, parseAnyEncoding))?.utf16) return undefined;
  return { edits: [{ file, edit: { kind: "tidy", extension: "bom" } }] };
}
