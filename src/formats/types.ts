import type { DataObject, Path, Value } from "../model/json.ts";
import type { Patch } from "./splices.ts";
import type { Utf16 } from "./utf16.ts";

export type Format = "json" | "toml";

/** Something mcpctl reads past but a stricter parser refuses or reads its own way. */
export interface SyntaxExtension {
  readonly kind: "bom" | "comment" | "trailing-comma" | "empty";
  readonly line: number;
  readonly column: number;
}

/** A file's text and what it parses to. */
export interface Document {
  readonly file: string;
  readonly format: Format;
  readonly text: string;
  readonly data: DataObject;
  /** The first occurrence of each kind. */
  readonly extensions: readonly SyntaxExtension[];
  /** Set if the file on disk is in UTF-16. `text` then starts with a BOM, whether or not the file does. */
  readonly utf16?: Utf16;
  /** For a text that does not parse as it is: what makes it parse to `data`. Any edit applies these first. */
  readonly repairs?: readonly Patch[];
}

export type Edit =
  /** Makes the value at `path` equal `value`, touching only the leaves that differ. */
  | { readonly kind: "set"; readonly path: Path; readonly value: Value }
  | { readonly kind: "delete"; readonly path: Path }
  /** Treats the array at `path` as a set, so that others' items are never part of the edit. */
  | { readonly kind: "add-item" | "remove-item"; readonly path: Path; readonly item: string }
  /** Removes every occurrence of a syntax extension, which leaves the data as it is. */
  | { readonly kind: "tidy"; readonly extension: "bom" | "trailing-comma" | "conflict-markers" };
