import type { Agent } from "../agents/agent.ts";
import { setValue } from "../agents/files.ts";
import { type History, historyOf } from "../base/history.ts";
import {
  isEditedSinceMerge,
  parseConflicted,
  parseRepeated,
  RESOLVE_BY_HAND,
} from "../formats/conflict-markers.ts";
import { parseDocument } from "../formats/parse.ts";
import { findRepeats } from "../formats/toml/repeats.ts";
import type { Document } from "../formats/types.ts";
import { UserError } from "../model/errors.ts";
import { differingFields, type Fields, toFields } from "../model/fields.ts";
import {
  type DataObject,
  isObject,
  objectAt,
  type Path,
  sameValue,
  type Value,
  valueAt,
} from "../model/json.ts";
import { Draft } from "../planning/draft.ts";
import { abandon } from "../planning/finish.ts";
import type { Conflict, ServerChange } from "../planning/outcome.ts";
import { AS_MERGED, STAGES } from "../system/git-files.ts";
import type { ConfigFile, FileEdit } from "../transaction/plan.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { clashAt, lineAmongMarkers, lineAmongRepeats } from "./clashes.ts";
import { mergeData } from "./merge-data.ts";
import { finishWithSync, type SyncOptions, type SyncOutcome } from "./plan.ts";

/** A project file that a git merge may have left in conflict. */
interface Candidate {
  readonly file: ConfigFile;
  readonly agent?: Agent;
  /** Where its servers stand, if it holds any. */
  readonly key?: Path;
}

type Stages = Readonly<Record<"ancestor" | "ours" | "theirs", DataObject>>;

const SIDES = ["ours", "theirs"] as const;

function candidatesIn(workspace: Workspace): Candidate[] {
  const ofAgents = workspace.selection.selectedIfReadable("project").flatMap((agent) => {
    const table = workspace.table(agent, "project");
    return workspace.files(agent, "project").map((file) => ({
      file,
      agent,
      key: file === table.file ? table.key : undefined,
    }));
  });
  return [...ofAgents, { file: workspace.settingsFile("project") }];
}

/** The three versions that git merged. It throws if the user has since edited the file, which would be lost. */
function stagesOf(history: History, file: ConfigFile, text: string): Stages {
  history.git.load([STAGES.ancestor, STAGES.ours, STAGES.theirs, AS_MERGED]);
  const documentAt = (stage: string): Document =>
    parseDocument(file.path, file.format, history.storedAt(stage, file)?.bytes ?? "");
  const [ancestor, ours, theirs] = [
    documentAt(STAGES.ancestor),
    documentAt(STAGES.ours),
    documentAt(STAGES.theirs),
  ];
  const isAsMerged = history.storedAt(AS_MERGED, file)?.bytes.toString() === text;
  if (!isAsMerged && isEditedSinceMerge(text, [ancestor.text, ours.text, theirs.text])) {
    throw new UserError(
      "changed-meanwhile",
      "the file has been edited since the merge stopped",
      RESOLVE_BY_HAND,
      {
        file: file.path,
      },
    );
  }
  return { ancestor: ancestor.data, ours: ours.data, theirs: theirs.data };
}

/** The servers that one side turned from a command into a URL, or back, while the other edited them. */
function transportClashes(
  { agent, key }: Candidate,
  { ours, theirs }: Omit<Stages, "ancestor">,
  merged: Value | undefined,
): Path[] {
  const servers = key && valueAt(merged, key);
  if (!agent || !key || !isObject(servers)) return [];
  return Object.keys(servers)
    .map((name) => [...key, name])
    .filter((path) => {
      const [own, other, result] = [ours, theirs, merged].map((data) => valueAt(data, path));
      if (own === undefined || other === undefined || result === own || result === other) return false;
      const [first, second, joined] = [own, other, result ?? {}].map(
        (raw) => agent.dialect.decode(raw).server?.transport,
      );
      if (first && second) return (first === "stdio") !== (second === "stdio");
      // A side may be only part of an entry, such as its `env` table. It clashes if it spoils the other.
      const hasWholeSide = first !== undefined || second !== undefined;
      return hasWholeSide && joined === undefined;
    });
}

/** The file as both sides meant it, and where they changed one thing in two ways. */
function mergeStages(candidate: Candidate, stages: Stages): { merged: DataObject; clashes: Path[] } {
  const { agent, key } = candidate;
  // Every list of rules or settings is a set, but a pin is one value: each side has deleted the server from the
  // agents that it left out. In an entry, most lists are one value too.
  const isSet = (path: Path): boolean =>
    key ? !!agent?.dialect.setKeys?.includes(path.at(-1) ?? "") : path[0] !== "pins";
  const isServer = (path: Path): boolean => path.slice(0, -1).join() === key?.join();
  const { merged, conflicts } = mergeData(stages.ancestor, stages.ours, stages.theirs, isSet, isServer);
  return {
    merged: objectAt(merged, []),
    clashes: [...conflicts, ...transportClashes(candidate, stages, merged)],
  };
}

const BOTH_CHANGED = `Both sides of the merge changed that. ${RESOLVE_BY_HAND}`;

/** A clash in a server, with both its versions. Undefined if it is in no server, or in none of its fields. */
function serverConflictAt(history: History, { agent, key }: Candidate, path: Path): Conflict | undefined {
  if (!agent || !key?.every((part, index) => part === path[index])) return undefined;
  const [name, ...inEntry] = path.slice(key.length);
  if (name === undefined) return undefined;
  const entryAt = (stage: keyof Stages): AgentEntry | undefined =>
    history.at(STAGES[stage]).entry(agent, "project", name);
  const fieldsAt = (stage: keyof Stages): Fields => {
    const server = entryAt(stage)?.server;
    return server ? toFields(server) : new Map();
  };
  const isChangedByBoth = (field: string): boolean =>
    SIDES.every((side) => differingFields(fieldsAt("ancestor"), fieldsAt(side)).includes(field));
  const differing = differingFields(fieldsAt("ours"), fieldsAt("theirs"));
  // Unless the whole entry clashes, a field that only one side changed has merged.
  const fields = inEntry.length === 0 ? differing : differing.filter(isChangedByBoth);
  const versions = SIDES.map((side) => ({ agent: side, entry: entryAt(side) }));
  return fields.length > 0 ? { name, scope: "project", fields, versions, hint: BOTH_CHANGED } : undefined;
}

/** One edit for each server or setting that differs, so that each can be reported and undone by itself. */
function editsTo(
  file: ConfigFile,
  current: DataObject,
  merged: DataObject,
  key: Path | undefined,
): FileEdit[] {
  const under = (path: Path): Path[] => {
    const names = [current, merged].flatMap((data) => Object.keys(valueAt(data, path) ?? {}));
    return Array.from(new Set(names), (name) => [...path, name]);
  };
  const paths = under([]).flatMap((path) => (path.join() === key?.join() ? under(path) : [path]));
  const differing = paths.filter((path) => !sameValue(valueAt(current, path), valueAt(merged, path)));
  return differing.map((path) => setValue(file, path, valueAt(merged, path)));
}

/** A file that cannot be read as it is: a document to start from, the data that it should hold, and what prevents that. */
interface Resolution {
  readonly document: Document;
  readonly merged: DataObject;
  readonly conflicts: readonly Conflict[];
}

function fromStages({ snapshot }: Workspace, history: History, candidate: Candidate): Resolution | undefined {
  const { file } = candidate;
  const ours = history.storedAt(STAGES.ours, file)?.bytes.toString();
  const document = snapshot.readWith(file, (path, format, content) =>
    parseConflicted(path, format, content, ours),
  );
  if (!document?.repairs) return undefined;
  const stages = stagesOf(history, file, document.text);
  const { merged, clashes } = mergeStages(candidate, stages);
  const versions = SIDES.map((side) => ({ label: side, data: stages[side] }));
  const conflicts = clashes.map(
    (path) =>
      serverConflictAt(history, candidate, path) ??
      clashAt({ file: file.path, line: lineAmongMarkers(document, path) }, path, versions, BOTH_CHANGED),
  );
  return { document, merged, conflicts };
}

/** Git merges lines, and sees no conflict when two branches add one table in different places. */
function fromRepeats(workspace: Workspace, candidate: Candidate): Resolution | undefined {
  const { file, agent } = candidate;
  if (file.format !== "toml" || !agent || !workspace.table(agent, "project").error) return undefined;
  const document = workspace.snapshot.readWith(file, parseRepeated);
  const repeats = document && findRepeats(file.path, document.text);
  if (!document || !repeats) return undefined;
  const never = (): boolean => false;
  const hint = "The file has that twice, with different values. Keep one by hand.";
  const conflicts: Conflict[] = [];
  const merged = repeats.parts.reduce((all, part) => {
    const union = mergeData({}, all, part, never, never);
    const clashes = transportClashes(candidate, { ours: all, theirs: part }, union.merged);
    const versions = [
      { label: "first", data: all },
      { label: "second", data: part },
    ];
    for (const path of [...union.conflicts, ...clashes])
      conflicts.push(
        clashAt({ file: file.path, line: lineAmongRepeats(document, path) }, path, versions, hint),
      );
    return objectAt(union.merged, []);
  });
  return { document, merged, conflicts };
}

/**
 * Merges the files that git left with conflict markers, by server and field, from its three stages, and the tables
 * that it left twice. Then it syncs as usual. If the two sides really disagree anywhere, nothing changes.
 */
export function planResolve(unresolved: Workspace, options: SyncOptions): SyncOutcome {
  const { snapshot } = unresolved;
  const history = historyOf(unresolved, "project");
  const conflicts = new Map<string, Conflict>();
  const changes = candidatesIn(unresolved).flatMap((candidate): ServerChange[] => {
    const { file, agent, key } = candidate;
    const resolution = history?.git.index().get(history.realPath(file))?.isInConflict
      ? fromStages(unresolved, history, candidate)
      : fromRepeats(unresolved, candidate);
    if (!resolution) return [];
    const { document, merged } = resolution;
    // A server's conflict is told once for all agents. Any other belongs to its file.
    for (const conflict of resolution.conflicts)
      conflicts.set(conflict.clash ? `${file.path} ${conflict.name}` : conflict.name, conflict);
    const repair: FileEdit = { file, edit: { kind: "tidy", extension: "conflict-markers" } };
    const edits = [repair, ...editsTo(file, document.data, merged, key)];
    return [
      {
        name: "conflicts",
        agent: agent?.id ?? "all",
        scope: "project",
        action: "resolve",
        file: file.path,
        edits,
      },
    ];
  });

  const draft = new Draft(unresolved.seenThrough(snapshot), options);
  draft.conflicts.push(...conflicts.values());
  if (conflicts.size > 0) return { ...abandon(draft), deletions: [], widenings: [] };
  draft.changes.push(...changes);
  if (changes.length > 0)
    draft.notes.add("Look over the resolved files, then `git add` them and finish the merge.");
  draft.advance();
  return finishWithSync(draft, options);
}
