import type { Agent } from "../../agents/agent.ts";
import { AGENTS } from "../../agents/index.ts";
import type { Document } from "../../formats/types.ts";
import { UserError } from "../../model/errors.ts";
import { type Value, valueAt } from "../../model/json.ts";
import { didYouMean } from "../../model/slips.ts";
import { listOf } from "../../model/words.ts";
import { DEFAULT_AGENTS } from "../../workspace/selection.ts";
import { isRefused } from "../addition.ts";
import { findServers } from "./document.ts";
import { filteringKeys } from "./filtering-keys.ts";
import { inputVariables } from "./inputs.ts";
import { isReadAsSnippet, type Origin } from "./origins.ts";
import { underAllRules } from "./outer-rules.ts";
import { type Pasted, type ReadOptions, readServer } from "./read.ts";

export { parsePasted } from "./document.ts";
export { originsOfFile } from "./origins.ts";
export type { Pasted } from "./read.ts";

/** Keys beside the servers that are read with them, or say nothing. */
const READ_TOO = ["inputs", "$schema"];

export interface SnippetOptions extends ReadOptions {
  /** The name for a snippet's only server, or of the one to take from several. */
  readonly name?: string;
  /** Where agents read the file, and so the rules beside it. */
  readonly origins?: readonly Origin[];
}

function ownerOf({ file, format, data }: Document): ReadOptions["owner"] {
  // No agent keeps its servers in a list.
  if (Array.isArray(data.mcp_servers)) return undefined;
  const path = file.replaceAll("\\", "/");
  // Only one agent reads TOML, so there the format tells as much as a file's name.
  return DEFAULT_AGENTS.find(({ projectFile }) =>
    format === "toml" ? projectFile?.endsWith(".toml") : projectFile && path.endsWith(`/${projectFile}`),
  );
}

/** The agent that keeps its servers under this path's last parts, whichever home or project they are in. */
function agentKeeping({ file }: Document): Agent | undefined {
  const path = `/${file.replaceAll("\\", "/")}`;
  return AGENTS.find(({ projectFile, userFile }) =>
    [projectFile, userFile].some((own) => own && path.endsWith(`/${own}`)),
  );
}

/**
 * An editor's file is read as any snippet is, which translates its variables. But an entry with settings that
 * bind it to that editor is the editor's own: its OAuth secret must not pass for another agent's.
 */
function ownerOfEntry(document: Document, raw: Value): ReadOptions["owner"] {
  const agent = agentKeeping(document);
  const isBound = agent?.dialect.agentOnlyKeys?.some((key) => valueAt(raw, [key]) !== undefined);
  return agent && (isBound || !isReadAsSnippet(agent)) ? agent : undefined;
}

const quoted = (keys: readonly string[]): string => listOf(keys.map((key) => `"${key}"`));

export function isUnnamed(document: Document): boolean {
  return findServers(document).entries[0]?.name === undefined;
}

export function pickByName<T extends { name?: string }>(all: readonly T[], name: string): T {
  const found = all.find((candidate) => candidate.name === name);
  if (found) return found;
  const names = all.flatMap((candidate) => candidate.name ?? []);
  throw new UserError(
    "not-found",
    `no server named "${name}" is in there`,
    didYouMean(name, names) ?? `It has ${listOf(names)}.`,
  );
}

/** The servers in a snippet or a file, in whichever dialect each is written. */
export function readServers(document: Document, options: SnippetOptions = {}): Pasted[] {
  const snippet = findServers(document);
  const { name, origins = [], owner = origins[0]?.agent ?? ownerOf(document) } = options;
  const entries =
    name !== undefined && snippet.entries.length > 1 ? [pickByName(snippet.entries, name)] : snippet.entries;
  const others = snippet.entries.filter((entry) => !entries.includes(entry)).map((entry) => entry.name ?? "");
  const candidates = entries.map((entry) => {
    const known = entry.name ?? name;
    if (known === undefined)
      throw new UserError("usage", "this entry has no name", "Give one: mcpctl add-json <name> <json>");
    const added = name ?? known;
    const pasted = readServer(inputVariables(document.data, added, entry.raw), added, entry.raw, {
      ...options,
      owner: owner ?? ownerOfEntry(document, entry.raw),
    });
    // The file's rules know the server by the name that it has there.
    return { pasted: { ...pasted, name: known }, raw: entry.raw };
  });
  const restricted = underAllRules(candidates, document, origins);
  const filtering = filteringKeys(snippet, origins, candidates, restricted);
  const unread = snippet.otherKeys.filter((key) => !READ_TOO.includes(key) && !filtering.includes(key));
  const ignored = [...others, ...unread];
  const notes: string[] = [];
  if (filtering.length > 0)
    notes.push(`Copied from ${quoted(filtering)}: the rules that hide these servers' tools.`);
  if (ignored.length > 0) notes.push(`Not copied: ${quoted(ignored)}.`);
  return restricted.map(({ pasted }) => {
    if (isRefused(pasted)) return pasted;
    return { ...pasted, name: name ?? pasted.name, notes: [...(pasted.notes ?? []), ...notes] };
  });
}
