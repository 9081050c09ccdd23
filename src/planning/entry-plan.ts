import type { Agent } from "../agents/agent.ts";
import type { Edits, Extras, NewEntry } from "../agents/configuration.ts";
import { isEquivalent, type PreviousEntry } from "../agents/encode-verified.ts";
import { usableName } from "../agents/names.ts";
import { titlesOf } from "../agents/profile.ts";
import { notOnPath } from "../agents/program.ts";
import { toFields } from "../model/fields.ts";
import { isObject, sameValue } from "../model/json.ts";
import { mcpctlInvocation } from "../model/launcher-entry.ts";
import type { Refusal } from "../model/refusal.ts";
import { isInstalled, type Scope, type Server } from "../model/server.ts";
import { shellPathOf, withShellPath } from "../model/shell-path.ts";
import type { FileEdit } from "../transaction/plan.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { refuseBesideAddOns } from "./add-on-guard.ts";
import { encodeEntry, type FormOptions } from "./entry-encoding.ts";
import { leavingToRules } from "./left-to-rules.ts";
import { findMangling, manglingRefusal } from "./mangling-guard.ts";
import type { ServerChange } from "./outcome.ts";
import { refuseOwnSecrets, refuseSecrets } from "./secret-guard.ts";
import type { Target } from "./target.ts";

export interface WritePolicy {
  readonly allowSecrets?: boolean;
  readonly nativeOnly?: boolean;
  /** The user wants the entry even in place of another server. */
  readonly force?: boolean;
}

export interface PutOptions
  extends Extras,
    Pick<ServerChange, "forgetsOldValues" | "origins">,
    Omit<FormOptions, "nativeOnly"> {
  /** Start from nothing, without the settings that only this agent knows. */
  readonly replace?: boolean;
  /** Start from this entry, and keep its settings that only this agent knows. In a rename, it has the old name. */
  readonly basedOn?: PreviousEntry & { readonly name?: string };
  /** Write the entry anew even if it already means the same. */
  readonly refresh?: boolean;
  /** The entry itself is to hide what rules beside it hide. */
  readonly repeatsRules?: boolean;
  /** This puts back what the entry said before, so it changes nothing that the user has not accepted. */
  readonly isRepair?: boolean;
  /** The user has just given this server, so doctor may start it. */
  readonly isUsersOwn?: boolean;
}

export interface EntryPlan {
  readonly action: "add" | "update";
  readonly edits: readonly FileEdit[];
  readonly before?: Server;
  readonly notes: readonly string[];
  /** Why the entry takes the launcher, if it did not before. */
  readonly obstacle?: string;
  /** It is a project's entry, and starts mcpctl for the first time. */
  readonly needsTeammates: boolean;
  /** The agent has connected to the server itself so far, perhaps with a login of its own. */
  readonly leavesLogin: boolean;
}

/**
 * Every reader's edits. Each adds its own settings, such as an approval, to the entry that the one before has
 * made, and the writer comes last and sets it. Any reader may refuse.
 */
function editsOf(
  workspace: Workspace,
  readers: readonly Agent[],
  scope: Scope,
  entry: Omit<NewEntry, "table"> & Focus,
): Edits {
  const [writer] = readers as [Agent];
  const table = workspace.tableFor(writer, scope, entry.name);
  const all: FileEdit[] = [];
  let { raw } = entry;
  for (const reader of readers.toReversed()) {
    const own =
      workspace.tables(reader, scope).find((candidate) => workspace.isSameTable(candidate, table)) ?? table;
    if (entry.withdrawsApproval && reader !== writer) raw = reader.dialect.withoutApproval?.(raw) ?? raw;
    // An agent that was not named gets the server whether it should or not, but no approval.
    const isBystander = readers.length > 1 && entry.agents?.includes(reader) === false;
    const autoApprove = entry.autoApprove && !isBystander;
    const edits = workspace
      .configuration(reader)
      .write({ ...entry, raw, autoApprove, table: own, isShared: readers.length > 1 });
    if ("code" in edits) return edits;
    const setting = edits.find(
      ({ file, edit }) =>
        file === own.file && "path" in edit && sameValue(edit.path, [...own.key, entry.name]),
    );
    if (setting?.edit.kind === "set" && isObject(setting.edit.value)) raw = setting.edit.value;
    all.unshift(...edits.filter((edit) => reader === writer || edit !== setting));
  }
  return all;
}

/** Whether a server is remote, and has neither a token in its headers nor mcpctl's login. */
function mayLogIn(server: Server): boolean {
  return (
    server.transport !== "stdio" && !server.sharedLogin && !toFields(server).has("headers.authorization")
  );
}

/** A new entry of a server is installed if all its other entries in the scope are. */
function installedLikeOthers(workspace: Workspace, { scope, name }: Target, server: Server): Server {
  if (server.transport !== "stdio" || server.installed !== undefined) return server;
  const others = workspace.entries(name, { scope }).filter(({ table }) => table.writable);
  const areInstalled = others.length > 0 && others.every((other) => isInstalled(other.server));
  return areInstalled ? { ...server, installed: true } : server;
}

/** The PATH that an entry brings along is no part of its server, and shows only where `after` gives a new one. */
function shownBefore({ server, shellPath }: PreviousEntry, after: Server): Server | undefined {
  const isRenewed = shellPath && server?.transport === "stdio" && shellPathOf(after);
  return isRenewed ? withShellPath(server, shellPath) : server;
}

/**
 * How to make an entry mean `server` to all the `readers` of its table, of which the target's agent is the
 * first. Every server that a command encodes passes these checks. Undefined means that it needs no change.
 */
export function planEntry(
  workspace: Workspace,
  target: Target,
  readers: readonly Agent[],
  server: Server,
  options: PutOptions & WritePolicy & Focus,
): EntryPlan | Refusal | undefined {
  const { agent, scope, name } = target;
  const table = workspace.tableFor(agent, scope, name);
  if (table.error) throw table.error;
  const usersOwn = workspace.userTableBehind(agent, table);
  if (usersOwn) {
    const reason = `its project file is the user file ${usersOwn.file.path}, which holds for every project; give the project a file of its own`;
    return { code: "shared-table", reason };
  }
  const existing = workspace.entry(agent, scope, name);
  const isSame = readers.every((reader) => {
    const entry = workspace.entry(reader, scope, name);
    return (
      entry &&
      !entry.problem &&
      !entry.filterIsIgnored &&
      !entry.isRepeated &&
      isEquivalent(reader.dialect, entry, server)
    );
  });
  if (isSame && !options.refresh) return undefined;

  const misnamed = readers.map((reader) => reader.nameProblem(name)).find(Boolean);
  if (misnamed)
    return { code: "invalid-name", reason: `${misnamed}; rename it to "${usableName(name, readers)}"` };
  const leak = !options.allowSecrets && refuseSecrets(workspace, target, server);
  if (leak) return leak;

  const previous = options.basedOn ?? (options.replace && !isSame ? undefined : existing);
  const isNew = !existing && !previous;
  const own = options.repeatsRules
    ? server
    : leavingToRules(workspace, target, readers, server, (previous ?? existing)?.raw);
  const wanted = isNew && !options.nativeOnly ? installedLikeOthers(workspace, target, own) : own;
  const isRename = (options.basedOn?.name ?? name) !== name;
  const replaced = isRename ? options.basedOn : existing;
  const encoded = encodeEntry(workspace, { target, table, readers, previous, replaced }, wanted, options);
  if (typeof encoded === "string") return { code: "unsupported", reason: encoded };
  const { obstacle, native, raw, keptFor } = encoded;
  const clash = !existing && refuseBesideAddOns(workspace, target, readers, server, options.force);
  if (clash) return clash;
  const ownLeak = !options.allowSecrets && options.basedOn && refuseOwnSecrets(workspace, target, encoded);
  if (ownLeak) return ownLeak;
  for (const reader of options.isRepair ? [] : readers) {
    const mangling = findMangling(workspace, { ...target, agent: reader }, server, native);
    if (mangling) return manglingRefusal(mangling, target);
  }
  if (obstacle && options.nativeOnly) {
    return { code: "needs-launcher", reason: [`${obstacle}, and`, { step: "allow-launcher" }] };
  }

  const isEdit = !!existing && previous === existing && !options.origins;
  const edits = editsOf(workspace, readers, scope, { ...options, name, raw, native, isEdit });
  if ("code" in edits) return edits;
  const isNamedBare = mcpctlInvocation(native)?.program[0] === "mcpctl";
  const unfound = isNamedBare && notOnPath(workspace.host);
  const before = existing && shownBefore(options.basedOn ?? existing, server);
  const kept =
    keptFor.length > 0 &&
    !sameValue(raw, existing?.raw) &&
    `${name} keeps the launcher for ${titlesOf(keptFor)}, which is not selected but reads the same entry.`;
  const neededMcpctl = !!existing?.native && !!mcpctlInvocation(existing.native);
  return {
    action: existing ? "update" : "add",
    edits,
    before,
    notes: [unfound, kept].filter((note) => typeof note === "string"),
    obstacle: existing?.launcher ? undefined : obstacle,
    needsTeammates: scope === "project" && !neededMcpctl && mcpctlInvocation(native)?.program.length === 1,
    leavesLogin: !!obstacle && !!existing?.native && mayLogIn(existing.native) && mayLogIn(server),
  };
}
