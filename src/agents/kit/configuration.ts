import { orFailure, UserError } from "../../model/errors.ts";
import { remembered } from "../../model/groups.ts";
import type { Host } from "../../model/host.ts";
import { type Value, valueAt } from "../../model/json.ts";
import type { Refusal } from "../../model/refusal.ts";
import { hasRelativePath } from "../../model/relative-paths.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Configuration, Context, Edits, NewEntry } from "../configuration.ts";
import type { Dialect } from "../dialect.ts";
import type { Entry, EntryContent, FileProblem, ServerTable, Status } from "../entry.ts";
import { contentsNamed, FileReader, interpret, jsonFile, locate, setEntry, setValue } from "../files.ts";
import { refuseToHide, shadow } from "../precedence.ts";
import type {
  Declaration,
  DialectDeclaration,
  FileLocation,
  IsTurnedOff,
  TableDeclaration,
} from "./declaration.ts";
import { guardLost, OFF, offSwitchesIn, REACH_OF_OFF_SWITCH, TURNED_OFF, unclearListsIn } from "./guards.ts";
import { declaredHookLost } from "./hooks.ts";

/** A command loads an agent anew after each step, but no step changes the switches that it stores elsewhere. */
const SWITCHES_READ = new WeakMap<Host, Map<string, IsTurnedOff | UserError>>();

/** Undefined for a project's table where there is no project. */
export function locationOf(
  { scope, file }: TableDeclaration,
  host: Host,
  root: string | undefined,
): FileLocation | undefined {
  const directory = scope === "user" ? host.home : root;
  if (directory === undefined) return undefined;
  return typeof file === "string" ? { path: pathsOf(host).join(directory, file) } : file(host);
}

function approvesAnyTool({ autoApproval }: DialectDeclaration, raw: Value): boolean {
  const value = autoApproval && valueAt(raw, [autoApproval.key]);
  return Array.isArray(value) ? value.length > 0 : !!value;
}

export class DeclaredConfiguration implements Configuration {
  readonly tables: ServerTable[] = [];
  readonly problems: readonly FileProblem[];
  readonly switching: Configuration["switching"];
  private readonly reader: FileReader;
  private readonly refusals = new Map<string, string | undefined>();
  private readonly invalidNames = new Map<ServerTable, string | undefined>();
  private readonly lacksHome: boolean;

  constructor(
    private readonly declaration: Declaration,
    protected readonly dialect: Dialect,
    protected readonly context: Context,
  ) {
    const { host, root, snapshot } = context;
    const { title } = declaration;
    this.reader = new FileReader(snapshot, title);
    this.problems = this.reader.problems;
    this.lacksHome = host.platform === "win32" && !host.env.HOME;
    for (const declared of declaration.tables) {
      const { scope, key, refuses } = declared;
      const location = locationOf(declared, host, root);
      if (!location) continue;
      const { path, refusal, lock } = location;
      const file = { ...jsonFile(path, scope === "user"), ...lock };
      const read = this.reader.read({ scope, file, refuses });
      this.tables.push(this.reader.table(read, [key], true));
      this.refusals.set(path, refusal);
    }
    const { offSwitch } = declaration.dialect;
    this.switching = offSwitch && {
      reach: REACH_OF_OFF_SWITCH,
      set: (entry, enabled) => {
        if (this.isSwitchedOff(entry) !== enabled) return [];
        const { table, name } = entry;
        return [setValue(table.file, [...table.key, name, offSwitch], enabled ? undefined : OFF[offSwitch])];
      },
    };
  }

  entriesNamed(name: string): Entry[] {
    const entries = this.contentsNamed(name).map((content) => ({
      ...content,
      ...this.statusOf(content),
      runsUnasked: approvesAnyTool(this.declaration.dialect, content.raw),
      untranslatable: this.unknownSwitches,
    }));
    return shadow(entries, (entry) => this.competes(entry));
  }

  guardLostByRenaming(old: string, name: string): string | undefined {
    for (const { table } of this.contentsNamed(old)) {
      const off = this.storedOffStatus(table.scope, old);
      if (off && !this.storedOffStatus(table.scope, name))
        return `${off.reason}; turn it on there first, and off again afterwards`;
    }
    return this.unknownSwitches ?? declaredHookLost(this.declaration, this.context, { old, name });
  }

  write(entry: NewEntry): Edits {
    const { autoApproval } = this.declaration.dialect;
    const approval = entry.autoApprove && autoApproval ? { [autoApproval.key]: autoApproval.allTools } : {};
    const reason = this.refusals.get(entry.table.file.path);
    if (reason) return { code: "unsupported", reason };
    const previous = valueAt(entry.table.servers, [entry.name]);
    const lists = unclearListsIn(this.declaration.dialect, this.dialect, previous);
    const raw = { ...lists, ...entry.raw, ...offSwitchesIn(this.declaration.dialect, previous), ...approval };
    const refusal =
      this.refuseRelativePath(entry) ??
      refuseToHide(entry, this.tables, this.dialect, (hidden) =>
        guardLost(this.declaration.dialect, this.dialect, hidden.raw, raw),
      );
    return refusal ?? [setEntry(entry, raw)];
  }

  erase(entry: Entry): Edits {
    return [setEntry(entry, undefined)];
  }

  /** Whether an entry that does not start still replaces its namesakes below. */
  protected competes({ table }: Entry): boolean {
    return !this.reader.problemWith(table.file);
  }

  protected contentsNamed(name: string): EntryContent[] {
    return contentsNamed(name, this.tables, this.dialect).map((content) => {
      const reason = content.agentOnlyReason === undefined && this.pathThatDiffers(content);
      return reason ? { ...content, agentOnlyReason: reason } : content;
    });
  }

  /** Why a path in the entry would lead somewhere else in another agent. */
  private pathThatDiffers({ table, server, raw }: Omit<EntryContent, "name">): string | undefined {
    if (server && this.startsElsewhere(table) && hasRelativePath(server))
      return "it has a relative path, and user servers start outside the project there";
    const needsHome = this.declaration.dialect.references?.hasEditorVariables && this.lacksHome;
    return needsHome && /\$\{userHome\}|"~[\\/"]/.test(JSON.stringify(raw))
      ? "it names the home directory, and HOME is not set"
      : undefined;
  }

  private startsElsewhere({ scope }: ServerTable): boolean {
    return scope === "user" && !!this.declaration.launch.startsUserServersElsewhere;
  }

  /** An entry that its user wrote with a relative path has worked so, and may still be edited. */
  private refuseRelativePath({ name, table, raw }: NewEntry): Refusal | undefined {
    const isRelative = (entry: Value | undefined): boolean => {
      const server = entry === undefined ? undefined : interpret(this.dialect, entry).server;
      return !!server && hasRelativePath(server);
    };
    const isAstray = this.startsElsewhere(table) || this.declaration.launch.directory === "unknown";
    if (!isAstray || !isRelative(raw) || isRelative(valueAt(table.servers, [name]))) return undefined;
    const reason = `${this.declaration.title} starts user servers outside the project, and it has a relative path; use full paths, or pin it to the other agents`;
    return { code: "unsupported", reason };
  }

  private isSwitchedOff({ raw }: EntryContent): boolean {
    const { offSwitch } = this.declaration.dialect;
    return offSwitch !== undefined && valueAt(raw, [offSwitch]) === OFF[offSwitch];
  }

  private get storedSwitches(): IsTurnedOff | UserError | undefined {
    const { id, storedSwitches } = this.declaration;
    if (!storedSwitches) return undefined;
    const known = remembered(SWITCHES_READ, this.context.host, () => new Map());
    return remembered(known, `${id} ${this.context.root}`, () =>
      orFailure(() => storedSwitches(this.context)),
    );
  }

  /** Why any of the agent's servers may be off unseen. */
  private get unknownSwitches(): string | undefined {
    return this.storedSwitches instanceof UserError ? this.storedSwitches.message : undefined;
  }

  private storedOffStatus(scope: ServerTable["scope"], name: string): Status | undefined {
    const isTurnedOff = this.storedSwitches;
    if (typeof isTurnedOff !== "function" || !isTurnedOff(scope, name)) return undefined;
    return {
      state: "disabled",
      reason: `it is turned off in ${this.declaration.title}'s own list of servers`,
    };
  }

  private statusOf(content: EntryContent): Status {
    if (content.problem) return { state: "invalid", reason: content.problem.message };
    if (this.isSwitchedOff(content)) return TURNED_OFF;
    const off = this.storedOffStatus(content.table.scope, content.name);
    if (off) return off;
    const broken = this.reader.problemWith(content.table.file);
    if (broken) return { state: "unloaded", reason: locate(broken.error) };
    const { invalidEntryStopsAll: stops } = this.declaration;
    const fatal = stops === "in its file" ? [content.table] : this.tables;
    const invalid = stops ? fatal.map((table) => this.invalidNameIn(table)).find(Boolean) : undefined;
    if (invalid !== undefined) return { state: "unloaded", reason: `the entry "${invalid}" is invalid` };
    return { state: "active" };
  }

  /** The name of an entry that keeps others from loading. */
  private invalidNameIn(table: ServerTable): string | undefined {
    if (!this.invalidNames.has(table)) {
      const found = Object.entries(table.servers).find(([, raw]) => {
        const { problem } = this.dialect.decode(raw);
        return problem && !problem.sparesOthers;
      });
      this.invalidNames.set(table, found?.[0]);
    }
    return this.invalidNames.get(table);
  }
}
