import { UserError } from "../model/errors.ts";
import { parseJson } from "./json/parse.ts";
import { MAX_FILE_BYTES, tooLarge } from "./limits.ts";
import { afterBom, positionAt } from "./text.ts";
import { parseToml } from "./toml/parse.ts";
import type { Document, Format, SyntaxExtension } from "./types.ts";
import { fromUtf16, isUtf16, kindOfUtf16 } from "./utf16.ts";

export { MAX_DEPTH, MAX_FILE_BYTES } from "./limits.ts";

const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Reads a file as people really save it, or throws a `UserError` that says where and why it cannot. */
export function parseDocument(file: string, format: Format, bytes: Uint8Array | string): Document {
  if (Buffer.byteLength(bytes) > MAX_FILE_BYTES) throw tooLarge({ file });
  const text = typeof bytes === "string" ? bytes : decode(file, bytes);
  const bom: SyntaxExtension[] = afterBom(text) > 0 ? [{ kind: "bom", line: 1, column: 1 }] : [];
  const { data, extensions } = format === "json" ? parseJson(file, text) : parseToml(file, text);
  return { file, format, text, data, extensions: [...bom, ...extensions] };
}

/** Takes UTF-16 too. Its text then starts with a BOM, whose removal writes the file as UTF-8. */
export function parseAnyEncoding(file: string, format: Format, bytes: Uint8Array): Document {
  const text = fromUtf16(bytes);
  if (text === undefined) return parseDocument(file, format, bytes);
  return { ...parseDocument(file, format, `\uFEFF${text}`), utf16: kindOfUtf16(bytes) };
}

/** Any other encoding is refused, because writing the file back would corrupt it. */
export function decode(file: string, bytes: Uint8Array): string {
  const hint = "Save the file as UTF-8.";
  if (isUtf16(bytes)) {
    throw new UserError("encoding", "the file is encoded as UTF-16, not UTF-8", hint, {
      file,
      line: 1,
      column: 1,
    });
  }
  try {
    return UTF8.decode(bytes);
  } catch {
    const lossy = new TextDecoder().decode(bytes);
    const position = positionAt(lossy, lossy.indexOf("\uFFFD"));
    throw new UserError("encoding", "the file is not valid UTF-8", hint, { file, ...position });
  }
}
