import { type DataObject, sameValue, stringsAt, type Value, valueAt } from "../../model/json.ts";
import type { Dialect } from "../dialect.ts";
import type { Status } from "../entry.ts";
import { interpret } from "../files.ts";
import { toolsLost } from "../precedence.ts";
import type { DialectDeclaration } from "./declaration.ts";
import { TOOL_LIST_KEYS } from "./unclear.ts";

/*
 * What restricts a server inside its own entry: the off switch and the tool lists.
 */

/** The value of each switch that turns a server off. */
export const OFF = { disabled: true, enabled: false };

export const TURNED_OFF: Status = { state: "disabled", reason: "its entry turns it off" };

/** It names no agent, so that a command says it once for all of them. */
export const REACH_OF_OFF_SWITCH =
  "A switch that is kept in the entry itself holds for everyone who uses that file.";

/** The switches that turn this entry off. An agent known from its docs alone may obey one that they leave out. */
export function offSwitchesIn(declared: DialectDeclaration, raw: Value | undefined): DataObject {
  const { offSwitch, obeysBothSwitches, keepsUnclearEntries } = declared;
  const mayObey = (key: string): boolean => key === offSwitch || !!obeysBothSwitches || !!keepsUnclearEntries;
  return Object.fromEntries(
    Object.entries(OFF).filter(([key, off]) => mayObey(key) && valueAt(raw, [key]) === off),
  );
}

export function hasOffSwitch(declared: DialectDeclaration, raw: Value): boolean {
  return Object.keys(offSwitchesIn(declared, raw)).length > 0;
}

/** The lists of tools that an agent's docs leave out, and that it may obey all the same. */
export function unclearListsIn(
  declared: DialectDeclaration,
  dialect: Dialect,
  raw: Value | undefined,
): DataObject {
  if (!declared.keepsUnclearEntries) return {};
  const keys = TOOL_LIST_KEYS.filter((key) => !dialect.knownKeys.includes(key));
  const lists = keys.map((key) => [key, stringsAt(raw, [key])] as const);
  return Object.fromEntries(lists.filter(([, tools]) => tools.length > 0));
}

/** What would stop applying if `raw` won over `hidden`. Completes "an entry that …". */
export function guardLost(
  declared: DialectDeclaration,
  dialect: Dialect,
  hidden: Value,
  raw: DataObject,
): string | undefined {
  if (hasOffSwitch(declared, hidden) && !hasOffSwitch(declared, raw)) return "is turned off";
  const tools = toolsLost(interpret(dialect, hidden).server, interpret(dialect, raw).server);
  if (tools) return tools;
  const lists = unclearListsIn(declared, dialect, hidden);
  const lost = Object.keys(lists).find((key) => !sameValue(lists[key], raw[key]));
  return lost && `has "${lost}"`;
}
