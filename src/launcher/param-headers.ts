import { isTable, tableAt, type Value, valueAt } from "../model/json.ts";

/** Printable ASCII with no space at either end, that could not be taken for the encoded form. */
const SAFE_IN_A_HEADER = /^(?!=\?base64\?.*\?=$)[!-~](?:[ -~]*[!-~])?$/;

/**
 * Since MCP 2026-07-28, HTTP repeats in headers each argument that a tool's schema marks with
 * `x-mcp-header`. An agent that speaks stdio to the launcher sends none, and the SDK exports no encoder.
 */
export function paramHeaders(schema: Value | undefined, args: Value | undefined): [string, string][] {
  return Object.entries(tableAt(schema, ["properties"])).flatMap(([key, property]): [string, string][] => {
    const value = valueAt(args, [key]);
    if (isTable(value)) return paramHeaders(property, value);
    const name = valueAt(property, ["x-mcp-header"]);
    if (typeof name !== "string" || value === undefined || typeof value === "object") return [];
    const text = String(value);
    const encoded = SAFE_IN_A_HEADER.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
    return [[`Mcp-Param-${name}`, encoded]];
  });
}
