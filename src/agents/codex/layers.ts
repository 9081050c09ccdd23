import { differingFields, toFields } from "../../model/fields.ts";
import { type DataObject, isObject, stringsAt, type Value, valueAt } from "../../model/json.ts";
import type { ToolFilter } from "../../model/server.ts";
import type { EntryContent } from "../entry.ts";
import { dialect } from "./dialect.ts";

function mergeOver(lower: Value | undefined, higher: Value): Value {
  if (!isObject(lower) || !isObject(higher)) return higher;
  const merged = Object.entries(higher).map(([key, value]) => [key, mergeOver(valueAt(lower, [key]), value)]);
  return { ...lower, ...Object.fromEntries(merged) };
}

/** Codex merges entries of one name across its layers: tables key by key, anything else whole. */
export function mergeLayers(layers: readonly Value[]): Value {
  return layers.length > 0 ? layers.reduce(mergeOver) : {};
}

/** The tool lists that other layers give an entry: a lower one's where it has none, or a higher one's. */
export function filterFromLayers(layers: readonly EntryContent[], own: EntryContent): ToolFilter {
  const listed = (key: string): string[] | undefined => {
    const deciding = layers.findLast(({ raw }) => valueAt(raw, [key]) !== undefined);
    return deciding && deciding !== own ? stringsAt(deciding.raw, [key]) : undefined;
  };
  return { includeTools: listed("enabled_tools"), excludeTools: listed("disabled_tools") ?? [] };
}

/** The fields in which lower layers change what an entry says. A timeout changes nothing it may do. */
function inheritedFields(lower: readonly Value[], raw: Value): string[] {
  const [alone, merged] = [raw, mergeLayers([...lower, raw])].map((entry) => dialect.decode(entry).server);
  if (!alone || !merged) return [];
  return differingFields(toFields(alone), toFields(merged)).filter((field) => !field.endsWith("TimeoutMs"));
}

/** Fits a new entry over its namesakes in lower layers, or says what it would wrongly inherit from them. */
export function fitOver(
  below: readonly EntryContent[],
  raw: DataObject,
  previous: Value | undefined,
): DataObject | string {
  const lower = below.map((content) => content.raw);
  const emptied = ["args", "env_vars"].filter((key) => valueAt(mergeLayers(lower), [key]) !== undefined);
  const isNew = previous === undefined;
  const fitted = { ...raw };
  for (const key of raw.command === undefined ? [] : emptied) {
    if (isNew || valueAt(previous, [key]) !== undefined) fitted[key] ??= [];
  }
  const accepted = isNew ? [] : inheritedFields(lower, previous);
  const inherited = inheritedFields(lower, fitted).filter((field) => !accepted.includes(field));
  if (inherited.length === 0) return fitted;
  return `it would inherit ${inherited.join(", ")} from the entry of that name in ${below.at(-1)?.table.file.path}`;
}
