import { compact, type DataObject, isObject, objectAt, type Path, type Value } from "../../model/json.ts";
import { referencesOf } from "../../model/server.ts";
import type { Problem } from "../dialect.ts";
import type { ServerTable } from "../entry.ts";
import { holdsText } from "../environment.ts";
import type { ReadFile } from "../files.ts";
import { defineVariant } from "../opencode/define.ts";
import { SHARED_DIALECT } from "../opencode/dialect.ts";
import { settingsAmongServers } from "../opencode/layers.ts";
import { SUBSTITUTION } from "../opencode/substitutions.ts";
import type { Objection } from "../opencode/variant.ts";

const FILES = ["kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"];

const ADD_AGAIN = "remove the server and add it again with ${NAME}, which `mcpctl run` then fills in";

/** Kilo takes such an entry out of a project's file before it looks at the rest. */
function hasSubstitutedHeader(raw: Value): boolean {
  return SUBSTITUTION.test(JSON.stringify(objectAt(raw, ["headers"])));
}

function pathToReference(table: DataObject, path: Path = []): Path | undefined {
  for (const [key, value] of Object.entries(table)) {
    if (!holdsText(value, "{env:") || (path.join() === "mcp" && hasSubstitutedHeader(value))) continue;
    const found = isObject(value) ? pathToReference(value, [...path, key]) : [...path, key];
    if (found) return found;
  }
  return undefined;
}

function objectToFile({ scope, data }: ReadFile): Objection | undefined {
  const [setting] = settingsAmongServers(data);
  if (setting) {
    const hint = 'Keep nothing but servers under "mcp", each directly under its name.';
    return { cause: `has OpenCode 2's "mcp.${setting}"`, hint, path: ["mcp", setting] };
  }
  const path = scope === "project" ? pathToReference(data) : undefined;
  const hint = `Move the setting to your user file, or ${ADD_AGAIN}.`;
  return path && { cause: "is a project's and holds {env:…}", hint, path };
}

function objectToEntry(raw: Value, { scope }: ServerTable): Problem | undefined {
  if (scope !== "project" || !hasSubstitutedHeader(raw)) return undefined;
  return {
    message: `Kilo skips a project's server with {env:…} or {file:…} in a header; ${ADD_AGAIN}`,
    path: ["headers"],
  };
}

export const kilo = defineVariant({
  id: "kilo",
  title: "Kilo",
  checkedWith: "The real CLI.",
  files: {
    stem: "kilo",
    user: ["config.json", ...FILES],
    project: FILES,
    hidden: [".kilocode", ".kilo"].flatMap((folder) => [`${folder}/kilo.jsonc`, `${folder}/kilo.json`]),
  },
  dialect: {
    ...SHARED_DIALECT,
    limitation: (server, scope) =>
      scope !== "user" && referencesOf(server).length > 0
        ? "allows no {env:…} in a project's file"
        : undefined,
  },
  ownServiceVariables: { KILO_NO_DAEMON: "1" },
  vetoFile: ".kilo/kilo.json",
  objectToFile,
  objectToEntry,
  refine: (dialect) => ({
    ...dialect,
    // Kilo takes "env" where "environment" is missing.
    decode: (raw) =>
      dialect.decode(isObject(raw) && raw.env ? compact({ environment: raw.env, ...raw }) : raw),
    knownKeys: [...dialect.knownKeys, "env"],
    transportKeys: [...dialect.transportKeys, "env"],
  }),
});
