import { basename, dirname } from "node:path";
import type { FileFault, Fix, Rule, Stray } from "../../agents/diagnosis.ts";
import type { Dialect } from "../../agents/dialect.ts";
import type { FileProblem, ServerTable } from "../../agents/entry.ts";
import { setEntry, setValue } from "../../agents/files.ts";
import { duplicateKeys } from "../../formats/locate.ts";
import { unlessFailing } from "../../model/errors.ts";
import { type DataObject, isObject, objectAt, sameValue, type Value } from "../../model/json.ts";
import { sentence } from "../../model/words.ts";
import { ancestorsOf } from "../../system/git.ts";
import { kindOf } from "../../system/path-kind.ts";
import type { View } from "../view.ts";
import { conversionOf } from "./encoding.ts";

function faultOf({ scope, file, error }: FileProblem): FileFault {
  const { line, column } = error.position ?? {};
  const message = sentence(error.message.replace(/\.?$/, column ? ` (column ${column})` : ""));
  return { scope, file, path: [], line, message, hint: error.hint ?? "Correct the file." };
}

/** Takes out only what this agent refuses. The rest is valid there, and the user's own style. */
function tidying(problem: FileProblem, { context, configuration }: View): Fix | undefined {
  const { scope, file, error, refuses = [] } = problem;
  const isOthers = configuration.tables.some((table) => table.file.path === file.path && !table.writable);
  if (scope === "managed" || isOthers) return undefined;
  const { line, column } = error.position ?? {};
  const untidy = (context.snapshot.read(file)?.extensions ?? []).flatMap(({ kind, ...at }) =>
    (kind === "bom" || kind === "trailing-comma") && refuses.includes(kind)
      ? [{ extension: kind, ...at }]
      : [],
  );
  if (!untidy.some((at) => at.line === line && at.column === column)) return undefined;
  return { edits: untidy.map(({ extension }) => ({ file, edit: { kind: "tidy", extension } })) };
}

function tableOf({ file, path }: Stray, { context }: View): DataObject {
  // The agent does not read this file, so its syntax is no fault.
  return objectAt(unlessFailing(() => context.snapshot.read(file))?.data, path);
}

function looksLikeServer(raw: Value): raw is DataObject {
  return isObject(raw) && ["command", "url", "httpUrl"].some((key) => typeof raw[key] === "string");
}

/** A move must neither start what is marked as off, nor put an auto-approval into effect. */
function isSafeToMove(raw: DataObject, { decode, withoutApproval }: Dialect): boolean {
  const isMarkedOff = raw.disabled === true || raw.enabled === false;
  return !decode(raw).problem && !isMarkedOff && sameValue(withoutApproval?.(raw) ?? raw, raw);
}

/** A file that stands where one of the directories above a table's file must be. */
export function fileInTheWay({ file, document, writable }: ServerTable): string | undefined {
  if (document || !writable) return undefined;
  return ancestorsOf(dirname(file.path)).find((path) => kindOf(path) === "file");
}

export const FILE_RULES: readonly Rule<View>[] = [
  {
    id: "file-unreadable",
    severity: "error",
    summary: "A configuration file does not parse, or its servers are not where they must be.",
    files: ({ configuration }) =>
      configuration.problems
        .filter(({ kind }) => kind === "unreadable")
        .map((problem) => {
          const table = configuration.tables.find(({ file }) => file.path === problem.file.path);
          return { ...faultOf(problem), fix: table && conversionOf(table) };
        }),
  },
  {
    id: "file-refused",
    severity: "error",
    summary: "Syntax that this agent refuses although another accepts it: a BOM, comment or trailing comma.",
    files: (view) =>
      view.configuration.problems
        .filter(({ kind }) => kind === "refused")
        .map((problem) => ({ ...faultOf(problem), fix: tidying(problem, view) })),
  },
  {
    id: "folder-blocked",
    severity: "warning",
    summary: "A file stands where the folder of an agent's configuration must be.",
    *files({ agent, configuration }) {
      for (const table of configuration.tables) {
        const { scope, file } = table;
        const obstacle = fileInTheWay(table);
        if (!obstacle) continue;
        yield {
          scope,
          file: { ...file, path: obstacle },
          path: [],
          message: `${basename(obstacle)} is a file, where a directory must be.`,
          effect: `${agent.title} can have no ${scope} servers, and mcpctl cannot write any.`,
          hint: "Delete the file if it is empty, or else rename it.",
        };
      }
    },
  },
  {
    id: "duplicate-key",
    severity: "warning",
    summary: "A JSON file has the servers' table, a server or one of its fields twice.",
    *files({ agent, configuration }) {
      for (const { scope, file, key, document, servers } of configuration.tables) {
        if (document?.format !== "json") continue;
        const twice = [
          ...duplicateKeys(document, key.slice(0, -1)).filter((found) => found.key === key.at(-1)),
          ...duplicateKeys(document, key).map((found) => ({ ...found, server: found.key })),
          ...Object.keys(servers).flatMap((server) =>
            duplicateKeys(document, [...key, server]).map((found) => ({ ...found, server })),
          ),
        ];
        for (const { key: repeated, lines, ...about } of twice) {
          yield {
            ...about,
            scope,
            file,
            path: [],
            line: lines[0],
            message: `"${repeated}" is given more than once; the last is on line ${lines.at(-1)}.`,
            effect: `${agent.title} reads only the last.`,
            hint: "Merge them, or rename one.",
          };
        }
      }
    },
  },
  {
    id: "server-misplaced",
    severity: "error",
    summary: "A server stands in a file or under a key that the agent does not read.",
    *files(view) {
      const { agent, configuration, diagnosis } = view;
      for (const stray of diagnosis.strays?.(view) ?? []) {
        const { scope, file, path, isMovable } = stray;
        const servers = Object.entries(tableOf(stray, view));
        const home = configuration.tables.find((table) => table.writable && table.scope === scope);
        const mayMove = isMovable && home && !home.error;
        for (const [name, raw] of servers) {
          if (!looksLikeServer(raw) || configuration.tables.some((s) => Object.hasOwn(s.servers, name)))
            continue;
          const removal = setValue(file, servers.length === 1 ? path : [...path, name], undefined);
          const fits = mayMove && isSafeToMove(raw, agent.dialect);
          const where = home?.file.path ?? "the file for servers";
          yield {
            scope,
            file,
            server: name,
            path: [...path, name],
            message: `${agent.title} does not read "${path.join(".")}" in this file.`,
            hint: `Move it under "${home?.key.at(-1) ?? path.at(-1)}" in ${where}.`,
            fix: fits ? { edits: [setEntry({ name, table: home }, raw), removal] } : undefined,
          };
        }
      }
    },
  },
];
