import { existsSync } from "node:fs";
import { objectAt, valueAt } from "../../model/json.ts";
import { listOf } from "../../model/words.ts";
import { pathsOf } from "../../system/directories.ts";
import type { AgentView, Diagnosis, Fault, Rule } from "../diagnosis.ts";
import { type Entry, toolsOverruled } from "../entry.ts";
import { offSwitchesIn } from "../kit/guards.ts";
import type { LayeredConfiguration } from "./configuration.ts";
import { isNested, settingsAmongServers } from "./layers.ts";
import { areMerged, inheritedKeys, isStub, namesakesBelow } from "./merging.ts";
import { spellName } from "./tool-rules.ts";
import type { Variant } from "./variant.ts";

type View = AgentView<LayeredConfiguration>;

function* versionDifferences(entry: Entry, { configuration }: View): Iterable<Fault> {
  const { name, table, raw, server, launcher } = entry;
  const off = Object.keys(offSwitchesIn(configuration.variant.dialect, raw));
  const [key, value] = isNested(table) ? ["disabled", true] : ["enabled", false];
  if (off.length > 0 && isStub(raw)) {
    yield {
      message: "OpenCode 2 ignores an entry that is only a switch, and starts the server.",
      hint: "Repeat the whole entry here, with its switch.",
    };
  } else if (off.length > 0 && !off.includes(key)) {
    const fix = { raw: { ...objectAt(raw, []), [key]: value } };
    yield {
      message: `OpenCode 2 ignores "${off[0]}" here, and starts the server.`,
      hint: `Add "${key}": ${value}.`,
      path: off,
      fix,
    };
  }
  if (
    isNested(table) &&
    configuration.entriesNamed(name).some((other) => !isNested(other.table) && !areMerged(other, entry))
  ) {
    yield {
      message:
        'It is both under "mcp", which OpenCode 1 uses, and under "mcp.servers", which OpenCode 2 uses.',
      hint: "Remove one.",
    };
  }
  if (isNested(table) && typeof valueAt(raw, ["timeout"]) === "number") {
    yield {
      message: 'OpenCode 1 skips an entry under "mcp.servers" whose timeout is a number.',
      hint: 'Give it as {"catalog": …, "execution": …}.',
      path: ["timeout"],
    };
  }
  if (server?.transport === "sse" && !launcher && off.length === 0 && !entry.agentOnlyReason) {
    yield {
      message: "OpenCode 2 cannot connect to an SSE server.",
      hint: "Start it through `mcpctl run`, which works in both versions.",
      path: ["url"],
      fix: { server },
    };
  }
}

const VERSIONS_DIFFER: Rule<View> = {
  id: "opencode-versions-differ",
  severity: "warning",
  summary: "A switch, an SSE server or a setting works in only one of OpenCode's two versions.",
  entry: versionDifferences,
  *files({ configuration }) {
    for (const { scope, file, data } of configuration.layers) {
      if (data.permissions === undefined) continue;
      const hint = 'If anyone uses version 1, write the rules under "permission", which both read.';
      yield {
        scope,
        file,
        path: ["permissions"],
        message: 'OpenCode 1 does not start with "permissions" in a file.',
        hint,
      };
    }
  },
};

const MERGED_ENTRY: Rule<View> = {
  id: "opencode-merged-entry",
  severity: "warning",
  summary: "An entry gets headers, variables or a directory from its namesake in another file.",
  *server(_server, entry, { agent, configuration }) {
    const below = namesakesBelow(configuration.entriesNamed(entry.name), entry);
    for (const lower of below.filter((other) => areMerged(other, entry))) {
      const keys = inheritedKeys(lower.raw, entry.raw);
      if (keys.length === 0) continue;
      yield {
        message: `It gets ${listOf(keys)} from its namesake in ${lower.table.file.path}.`,
        effect: `${agent.title} merges the two, even when they name different servers.`,
        hint: "Rename one of the two servers, or remove one.",
      };
    }
  },
};

const RULE_OVERRULED: Rule<View> = {
  id: "opencode-rule-overruled",
  severity: "warning",
  summary: "A rule hides a tool, and a later one in another file offers it again.",
  *server(_server, entry, { agent }) {
    const tools = toolsOverruled(entry);
    if (tools.length === 0) return;
    yield {
      message: `A rule hides ${listOf(tools)}, and one in another file, such as "*" under "permission", overrules it.`,
      effect: `${agent.title} offers what the other agents hide.`,
      hint: 'Deny it again at the end of "permission" in the project\'s file.',
    };
  },
};

const BAD_SUBSTITUTION: Rule<View> = {
  id: "opencode-substitution",
  severity: "error",
  summary: "A {file:…} names a missing file, or a variable's value breaks the JSON that it is put into.",
  // Entries that are off count too, because the whole text is filled in before it is parsed.
  *entry({ raw, native, table }, { agent, context: { host } }) {
    const { resolve, dirname } = pathsOf(host);
    for (const [text, path = ""] of JSON.stringify(raw).matchAll(/\{file:([^}"]+)\}/g)) {
      const file = resolve(
        dirname(table.file.path),
        path.replace(/^~(?=\/)/, () => host.home),
      );
      if (path.includes("{env:") || existsSync(file)) continue;
      yield {
        message: `${text} names ${file}, which does not exist.`,
        effect: `${agent.title} may load no server at all.`,
        hint: "Make that file, or correct the path.",
      };
    }
    for (const name of (native && agent.dialect.mangledVariables?.(native, host)) ?? []) {
      yield {
        message: `The value of ${name} holds a quote, backslash or line break.`,
        effect: `${agent.title} may change the value, or load no server and print it.`,
        hint: `Store it with \`mcpctl secret set ${name}\`, and use \${secret:${name}}.`,
        variables: [name],
      };
    }
  },
};

const FILE_IGNORED: Rule<View> = {
  id: "kilo-file-ignored",
  severity: "warning",
  summary: "Kilo ignores a project's opencode.json, and so lacks servers that are there.",
  *files({ agent, configuration, context }) {
    for (const { layer, objection } of configuration.ignored) {
      const settings = settingsAmongServers(layer.data);
      const names = [["mcp"], ["mcp", "servers"]].flatMap((key) => Object.keys(objectAt(layer.data, key)));
      const lacking = names
        .filter((name) => !settings.includes(name) && configuration.entriesNamed(name).length === 0)
        // Sync copies neither a server that is off nor one that is pinned to others.
        .filter((name) => valueAt(layer.data, ["mcp", name, "enabled"]) !== false)
        .filter((name) => !context.isPinnedAway?.(name, agent.id));
      if (lacking.length === 0) continue;
      yield {
        scope: layer.scope,
        file: layer.file,
        path: objection.path,
        message: `${agent.title} ignores a file that ${objection.cause}.`,
        effect: `It does not get ${listOf(lacking)}.`,
        hint: "With OpenCode selected too, `mcpctl sync` copies the servers to kilo.json.",
      };
    }
  },
};

export function diagnosisFor({ hasTwoVersions }: Variant): {
  refineDiagnosis(declared: Diagnosis): Diagnosis<LayeredConfiguration>;
} {
  return {
    refineDiagnosis: (declared) => ({
      ...declared,
      whenInvalid: hasTwoVersions
        ? "skips the entry, and version 1 may not start at all"
        : "skips the entry, and may drop its whole file",
      toolNaming: { spell: (server, tool) => `${spellName(server)}_${spellName(tool)}` },
      rules: [
        MERGED_ENTRY,
        RULE_OVERRULED,
        BAD_SUBSTITUTION,
        hasTwoVersions ? VERSIONS_DIFFER : FILE_IGNORED,
      ],
    }),
  };
}
