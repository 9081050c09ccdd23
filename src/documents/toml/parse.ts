import { parse, TomlError } from "smol-toml";
import type { Table, Value } from "../../model/json.ts";
import { MAX_DEPTH, tooDeep } from "../limits.ts";
import { syntaxError } from "../syntax-error.ts";
import type { Document } from "../types.ts";
import { explainTomlError } from "./fault.ts";

export function parseToml(file: string, text: string): Pick<Document, "data" | "liberties"> {
  let data: Table;
  try {
    data = parse(text, { integersAsBigInt: "asNeeded", maxDepth: MAX_DEPTH }) as Table;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.slice(error.message.indexOf(": ") + 2, error.message.indexOf("\n"));
    if (reason.includes("excessively nested"))
      throw tooDeep({ file, line: error.line, column: error.column });
    throw syntaxError(file, text, explainTomlError(text, reason, error));
  }
  // smol-toml limits brackets, but not the nesting that dotted keys and headers make.
  if (nestsDeeper(data, MAX_DEPTH)) throw tooDeep({ file });
  return { data, liberties: text.trim() === "" ? [{ kind: "empty", line: 1, column: 1 }] : [] };
}

function nestsDeeper(value: Value, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}
