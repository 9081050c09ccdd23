import { mergeVariables } from "../../model/environment.ts";
import { isObject, stringsAt, type Value, valueAt } from "../../model/json.ts";
import type { Slot } from "../../model/server.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Context } from "../configuration.ts";
import { CLIENT_WITH_ROOTS, strictRefusals } from "../connection.ts";
import { type AgentView, type Diagnosis, fileKeyOf, type Runtime, type Stray } from "../diagnosis.ts";
import { fill, holdsText, lookUp } from "../environment.ts";
import { jsonFile } from "../files.ts";
import type { GeminiConfiguration } from "./configuration.ts";
import { rules } from "./rules.ts";
import { parseTwice } from "./text.ts";
import { spell } from "./tool-names.ts";
import { findDotenv } from "./variables.ts";
import { passedOn } from "./withheld.ts";

const DEFAULT_STARTUP_MS = 600_000;
/** No one who is watching waits as long as Gemini does. */
const LONGEST_STARTUP_MS = 30_000;

function isExpandedTwice({ field }: Slot): boolean {
  return field === "env" || field === "headers";
}

/** An unset reference stays as it was spelled, with braces or without. */
function asWritten(variable: string, { field, key }: Slot, raw: Value): string {
  const args = valueAt(raw, ["args"]);
  const written = field === "args" && Array.isArray(args) ? args[Number(key)] : raw;
  return holdsText(written, `\${${variable}}`) ? `\${${variable}}` : `$${variable}`;
}

function runtime(context: Context, gemini: GeminiConfiguration, asIfTrusted: boolean): Runtime {
  const isTrusted = asIfTrusted || gemini.isTrusted;
  const settings = gemini.settings.filter(({ scope }) => isTrusted || scope !== "project");
  const [dotenvPath, dotenv] = (isTrusted && findDotenv(context, settings)) || [];
  const variables = mergeVariables(context.host, dotenv, context.host.env);
  const inherited = passedOn(variables, settings);
  const expandAgain = (text: string): string =>
    fill(parseTwice(text), ({ variable, fallback }) => lookUp(inherited, variable) || (fallback ?? ""));
  return {
    variables,
    variablesFrom: `this shell or ${dotenvPath ?? "a .env file"}`,
    inherited,
    announced: { GEMINI_CLI: "1" },
    expand: (slot, raw) =>
      fill(slot.value, ({ variable, fallback }) => {
        const value = lookUp(variables, variable) || (fallback ?? lookUp(variables, variable));
        if (isExpandedTwice(slot)) return expandAgain(value ?? "");
        return value ?? asWritten(variable, slot, raw);
      }),
    startupLimit: ({ toolTimeoutMs = DEFAULT_STARTUP_MS }) => ({
      ms: Math.min(toolTimeoutMs, LONGEST_STARTUP_MS),
      agentsMs: toolTimeoutMs > LONGEST_STARTUP_MS ? toolTimeoutMs : undefined,
      setting: '"timeout", in milliseconds',
    }),
  };
}

function strays({ context: { host }, configuration }: AgentView<GeminiConfiguration>): Stray[] {
  const { join } = pathsOf(host);
  return configuration.settings.flatMap(({ scope, file }) => [
    ...[["mcp_servers"], ["mcpservers"], ["servers"], ["mcp", "servers"], ["mcp", "mcpServers"]].map(
      (path) => ({ scope, file, path, isMovable: true }),
    ),
    ...["mcp.json", "config.json"].map((name) => ({
      scope,
      file: jsonFile(join(file.path, "..", name), file.isPrivate),
      path: ["mcpServers"],
    })),
  ]);
}

export const diagnosis: Diagnosis<GeminiConfiguration> = {
  runtime,
  trustsFolder: (_context, { isTrusted }) => isTrusted,
  rules,
  strays,
  whenInvalid: "cannot start it",
  whenUnset: (slot) => ({
    effect: isExpandedTwice(slot) ? "puts nothing in its place" : "passes the reference on as text",
  }),
  triesBothTransports: ({ raw }) => isObject(raw) && !!raw.url && !raw.httpUrl && raw.type === undefined,
  connection: {
    client: CLIENT_WITH_ROOTS,
    paging: "first",
    refuses: strictRefusals(),
    // The API's limit, as its users report it. Gemini CLI itself sends any number.
    maxTools: 512,
    ownTools: 15,
  },
  toolNaming: { spell },
  mentions: ({ configuration }) =>
    configuration.settings.flatMap(({ scope, file, data }) =>
      ["allowed", "excluded"].flatMap((key) =>
        stringsAt(data, ["mcp", key]).map((name, index) => ({
          scope,
          file,
          name,
          path: ["mcp", key, String(index)],
        })),
      ),
    ),
  approvals: (entry, { configuration }) => [
    ...(valueAt(entry.raw, ["trust"]) === true ? [fileKeyOf(entry, "trust")] : []),
    ...configuration.settings
      .filter(({ data }) => stringsAt(data, ["mcp", "allowed"]).includes(entry.name))
      .map(({ scope, file }) => ({ scope, file, path: ["mcp", "allowed"] })),
  ],
};
