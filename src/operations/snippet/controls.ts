import { spellingsOf } from "../../agents/spellings.ts";
import { type DataObject, stringsAt, type Value, valueAt } from "../../model/json.ts";
import type { Refusal } from "../../model/refusal.ts";
import { narrowed, type ToolFilter } from "../../model/server.ts";

/*
 * What an entry says, in any client's words, about whether a server may run and with which tools.
 */

const SWITCHES = ["disabled", "enabled"];

const isNames = (value: Value | undefined): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

export interface Controls {
  readonly filter: ToolFilter;
  readonly isOff: boolean;
  readonly approves: boolean;
  /** Set for a restriction that cannot be kept. */
  readonly refusal?: Refusal;
  /** The entry without these controls, except the `kept` keys. */
  rest(kept: readonly string[]): DataObject;
}

function refuseRestrictions(entry: DataObject, lists: readonly string[]): Refusal | undefined {
  const unreadable = lists.find((key) => !isNames(entry[key]));
  if (unreadable) return { code: "invalid-entry", reason: `"${unreadable}" must be a list of tool names` };
  if (entry.sandboxEnabled !== true) return undefined;
  return { code: "unsupported", reason: "it asks for its editor's sandbox, which a copy would not have" };
}

export function controlsOf(entry: DataObject): Controls {
  const including = [...spellingsOf("includeTools"), "tools"];
  const excluding = spellingsOf("excludeTools");
  const approving = spellingsOf("autoApprove");
  // `tools` is a table of settings in Codex and a list of objects in Claude Code.
  const lists = [...including, ...excluding].filter((key) =>
    key === "tools" ? isNames(entry.tools) : entry[key] != null,
  );
  const excludeTools = excluding.flatMap((key) => stringsAt(entry, [key]));
  const taken = [...lists, ...approving, ...SWITCHES];
  return {
    filter: lists
      .filter((key) => including.includes(key))
      .map((key) => stringsAt(entry, [key]).map((tool) => tool.replace(/\(.*/s, "")))
      .filter((tools) => !tools.includes("*"))
      .reduce<ToolFilter>((filter, includeTools) => narrowed(filter, { includeTools, excludeTools: [] }), {
        excludeTools,
      }),
    isOff: String(entry.disabled) === "true" || String(entry.enabled) === "false",
    approves: approving.some((key) => valueAt(entry, [key]) === true || stringsAt(entry, [key]).length > 0),
    refusal: refuseRestrictions(entry, lists),
    rest: (kept) =>
      Object.fromEntries(
        Object.entries(entry).filter(
          ([key]) => !taken.includes(key) || (kept.includes(key) && key !== "tools" && key !== "enabled"),
        ),
      ),
  };
}
