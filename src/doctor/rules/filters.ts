import { fileKeyOf, type Rule } from "../../agents/diagnosis.ts";
import { isOff } from "../../agents/entry.ts";
import { isObject, type Path, stringsAt, type Value } from "../../model/json.ts";
import { allowsTool } from "../../model/server.ts";
import { nearest } from "../../model/slips.ts";
import { listOf } from "../../model/words.ts";
import { adviceToTurnOff } from "../../planning/switch-entry.ts";
import { namesWithAddOns } from "../../workspace/add-ons.ts";
import { entriesOf, serverToStart, type View } from "../view.ts";

/** The list in an entry that names a tool. */
export function pathToTool(raw: Value, tool: string): Path {
  return Object.keys(isObject(raw) ? raw : {})
    .filter((key) => stringsAt(raw, [key]).includes(tool))
    .slice(-1);
}

function split(tools: readonly string[]): string[] {
  return tools.flatMap((tool) => tool.split(",").map((name) => name.trim())).filter(Boolean);
}

export const FILTER_RULES: readonly Rule<View>[] = [
  {
    id: "filter-contradiction",
    severity: "warning",
    summary: "A tool is both included and excluded.",
    *server(server, { name, raw }) {
      const both = server.includeTools?.filter((tool) => !allowsTool(server, tool)) ?? [];
      if (both[0] === undefined) return;
      yield {
        message: `${listOf(both)} ${both.length > 1 ? "are" : "is"} both included and excluded, and so hidden.`,
        hint: ["Take it off one list;", { step: "pick-tools", name }],
        path: pathToTool(raw, both[0]),
      };
    },
  },
  {
    id: "filter-empty",
    severity: "warning",
    summary: "An empty allow-list, which hides every tool.",
    *server({ includeTools }, entry, { agent, context }) {
      const { raw } = entry;
      if (includeTools?.length !== 0) return;
      const keys = Object.keys(isObject(raw) ? raw : {});
      yield {
        message: "Its list of included tools is empty, which hides them all.",
        hint: [
          "Remove the list to offer every tool. Or is the server not wanted?",
          adviceToTurnOff(context, { ...entry, agent }),
        ],
        path: keys.filter((key) => /^(?:include|enabled)_?tools$/i.test(key)),
      };
    },
  },
  {
    id: "filter-pattern",
    severity: "warning",
    summary: "A wildcard or a comma-joined list where a tool's name must be exact.",
    *server(server, { server: own, native, raw }, { agent }) {
      const { includeTools = [], excludeTools } = server;
      const joined = [...includeTools, ...(own ?? server).excludeTools].find((tool) => tool.includes(","));
      if (joined && own) {
        const lists = {
          includeTools: own.includeTools && split(own.includeTools),
          excludeTools: split(own.excludeTools),
        };
        yield {
          message: `"${joined}" is read as the name of one tool.`,
          hint: "Give each tool as an item of its own.",
          path: pathToTool(raw, joined),
          fix: { server: { ...own, ...lists } },
        };
      }
      const included = includeTools.find((tool) => tool.includes("*"));
      if (included) {
        yield {
          message: `"${included}" includes nothing: included tools are matched by their exact names.`,
          hint: "Name each tool, or remove the list to offer them all.",
          path: pathToTool(raw, included),
        };
      }
      const excluded = excludeTools.find(
        (tool) => !agent.dialect.canExclude(tool) && native?.excludeTools.includes(tool),
      );
      if (excluded) {
        yield {
          message: `"${excluded}" excludes nothing.`,
          effect: `${agent.title} matches exact names only.`,
          hint: "Name each tool, or start the server through `mcpctl run`, which matches patterns.",
          path: pathToTool(raw, excluded),
          fix: own && { server: own },
        };
      }
    },
  },
  {
    id: "server-unknown",
    severity: "warning",
    summary:
      "A permission rule, list or off switch names no server. Information, unless it looks like a slip.",
    *files(view) {
      const { agent, context, configuration, diagnosis } = view;
      // A file that does not parse may well hold the server.
      if (configuration.tables.some(({ error }) => error)) return;
      const names = namesWithAddOns(context, { agents: [agent] });
      const known = new Set(names);
      for (const { name, isPersonalSwitch, ...fileKey } of diagnosis.mentions?.(view) ?? []) {
        if (known.has(name)) continue;
        if (isPersonalSwitch) {
          yield {
            ...fileKey,
            severity: "info",
            message: `You have turned off "${name}", which ${agent.title} does not have here.`,
            hint: "If it was renamed, `mcpctl disable` turns off the new name. Then take the old one off this list.",
          };
          continue;
        }
        const similar = nearest(name, names);
        // The user's own settings serve other projects too.
        if (!similar && fileKey.scope !== "project" && fileKey.scope !== "local") continue;
        yield {
          ...fileKey,
          severity: similar ? "warning" : "info",
          message: `A setting names the server "${name}", which ${agent.title} does not have here.`,
          hint: similar ? `Did you mean "${similar}"?` : "Remove it if the server is gone.",
        };
      }
    },
  },
  {
    id: "name-collision",
    severity: "error",
    summary:
      "An agent takes two servers' names for one. A warning if both start, and their tools share a prefix.",
    *entry({ losesName, reason }) {
      if (losesName) yield { message: `${reason}.`, hint: "Rename one of the two servers." };
    },
    *files(view) {
      const { agent, context, diagnosis } = view;
      const first = new Map<string, string>();
      for (const name of context.names({ agents: [agent] })) {
        const spelled = diagnosis.toolNaming?.spell(name, "");
        const entry = entriesOf(view, name).findLast(serverToStart);
        if (spelled === undefined || !entry) continue;
        const other = first.get(spelled);
        if (other === undefined) first.set(spelled, name);
        else
          yield {
            ...fileKeyOf(entry),
            server: name,
            severity: "warning",
            message: `${agent.title} gives its tools the same prefix as those of "${other}".`,
            effect: "Tools of one name replace each other.",
            hint: "Rename one of the two servers.",
          };
      }
    },
  },
  {
    id: "auto-approval",
    severity: "warning",
    summary: "All of a server's tools run without asking. Information, unless a shared file says so.",
    *files(view) {
      const { agent, context, diagnosis } = view;
      for (const name of context.names({ agents: [agent] })) {
        const entry = entriesOf(view, name).findLast((candidate) => !isOff(candidate));
        const fileKeys = (entry && diagnosis.approvals?.(entry, view)) ?? [];
        const fileKey = fileKeys.find(({ scope }) => scope === "project") ?? fileKeys[0];
        if (fileKey) {
          yield {
            ...fileKey,
            server: name,
            severity: fileKey.scope === "project" ? "warning" : "info",
            message: `Every tool of this server runs without asking${fileKey.scope === "project" ? ", for everyone who trusts the project" : ""}.`,
            hint: "Remove the setting, unless none of its tools can do harm.",
          };
        }
      }
    },
  },
];
