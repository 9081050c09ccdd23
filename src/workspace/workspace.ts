import { join, sep } from "node:path";
import type { Agent } from "../agents/agent.ts";
import type { Configuration, Context } from "../agents/configuration.ts";
import { type Entry, namesIn, type ServerTable } from "../agents/entry.ts";
import { jsonFile } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import { UserError } from "../model/errors.ts";
import { remembered } from "../model/groups.ts";
import type { Host } from "../model/host.ts";
import { sameValue } from "../model/json.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import { configDirectory } from "../system/directories.ts";
import type { Repository } from "../system/git.ts";
import type { Links } from "../transaction/files.ts";
import type { ConfigFile, FileEdit } from "../transaction/plan.ts";
import { Snapshot, type SourceFile, VirtualSnapshot } from "../transaction/snapshot.ts";
import { locateProject, PROJECT_SETTINGS, type Project } from "./project.ts";
import { Selection } from "./selection.ts";
import { Settings } from "./settings.ts";

/** The agents and the scope that the user named for one command. */
export interface Focus {
  readonly agents?: readonly Agent[];
  readonly scope?: Scope;
}

export interface AgentEntry extends Entry {
  readonly agent: Agent;
  /** The reader of a shared table that has the server turned off. */
  readonly offIn?: Agent;
}

/** What has been worked out about one agent. Planning asks for it thousands of times. */
interface AgentState {
  readonly configuration: Configuration;
  readonly tablesByScope: Map<Scope, readonly ServerTable[]>;
  readonly tableForNewServers: Map<Scope, ServerTable>;
  readonly entriesByName: Map<string, readonly AgentEntry[]>;
}

/** Every agent's configuration as seen from one directory, read on demand and once. */
export class Workspace implements Context {
  readonly root: string | undefined;
  readonly repository: Repository | undefined;
  readonly selection: Selection;
  private readonly cache = new Map<string, unknown>();
  private readonly agentStates = new Map<Agent, AgentState>();
  private readonly links: Links;

  constructor(
    readonly host: Host,
    readonly snapshot: Snapshot = new Snapshot(),
    project: Project = locateProject(host),
  ) {
    this.root = project.root;
    this.repository = project.repository;
    this.links = project instanceof Workspace ? project.links : snapshot.links;
    this.selection = new Selection(host, (scope) =>
      scope === "user" || this.root ? this.settings(scope) : undefined,
    );
  }

  /** The workspace as it will be once the edits are made. */
  after(edits: readonly FileEdit[]): Workspace {
    return edits.length === 0 ? this : this.seenThrough(this.snapshot.withEdits(edits));
  }

  /** The same project, with its files as another snapshot has them. */
  seenThrough(snapshot: Snapshot): Workspace {
    return new Workspace(this.host, snapshot, this);
  }

  /** The project as everyone on the team has it: its shared files, and none of this user's or this machine's. */
  asShared(): Workspace {
    return this.once("shared", () => {
      const agents = this.selection.inView().filter(({ scopes }) => scopes.includes("project"));
      const shared = agents.flatMap((agent) => this.files(agent, "project")).map(({ path }) => path);
      return this.seenThrough(
        new VirtualSnapshot((file) => (shared.includes(file.path) ? this.snapshot.read(file) : undefined)),
      );
    });
  }

  configuration(agent: Agent): Configuration {
    return this.stateOf(agent).configuration;
  }

  private stateOf(agent: Agent): AgentState {
    return remembered(this.agentStates, agent, () => ({
      configuration: this.withoutLinkedTables(agent),
      tablesByScope: new Map(),
      tableForNewServers: new Map(),
      entriesByName: new Map(),
    }));
  }

  private withoutLinkedTables(agent: Agent): Configuration {
    const loaded = this.load(agent);
    const hidden = loaded.tables.filter((table) => this.userTableBehind(agent, table));
    if (hidden.length === 0) return loaded;
    // The servers there are the user's own, so the project has none. With a moved home, both have one path.
    const isHidden = (file: SourceFile & Partial<ConfigFile>): boolean =>
      !file.isPrivate && hidden.some((table) => table.file.path === file.path);
    const snapshot = new VirtualSnapshot((file) => (isHidden(file) ? undefined : this.snapshot.read(file)));
    return agent.load(this.seenThrough(snapshot));
  }

  /** The user's table that a project's table really is, as when its file is a link to the user's. */
  userTableBehind(agent: Agent, table: ServerTable): ServerTable | undefined {
    if (table.scope !== "project" || !table.writable) return undefined;
    // Reading every agent's files is slow, so only a link out of the project is worth it.
    const leavesProject = !this.realPath(table.file).startsWith(this.requireRoot() + sep);
    return (leavesProject ? AGENTS : [agent])
      .flatMap((owner) => this.load(owner).tables)
      .find((other) => other.scope === "user" && this.isSameTable(other, table));
  }

  private load(agent: Agent): Configuration {
    return this.once(`loaded ${agent.id}`, () => agent.load(this));
  }

  /** The tables of this agent and scope that mcpctl may write, in rising precedence. */
  tables(agent: Agent, scope: Scope): readonly ServerTable[] {
    if (!agent.scopes.includes(scope)) {
      throw new UserError("unsupported", `${agent.title} has no ${scope} scope`, [
        "Use",
        { step: "use-scope", scopes: agent.scopes },
        ".",
      ]);
    }
    if (scope === "project") this.requireRoot();
    const { configuration, tablesByScope } = this.stateOf(agent);
    return remembered(tablesByScope, scope, () =>
      configuration.tables.filter((table) => table.writable && table.scope === scope),
    );
  }

  /** The files that make up what an agent's servers mean in a scope. */
  files(agent: Agent, scope: Scope): ConfigFile[] {
    return this.tables(agent, scope).flatMap(({ file, exclusionsFile }) =>
      exclusionsFile ? [file, exclusionsFile] : [file],
    );
  }

  /** The table that gets this agent's new servers. One that another selected agent needs anyway comes first. */
  table(agent: Agent, scope: Scope): ServerTable {
    const tables = this.tables(agent, scope);
    return remembered(this.stateOf(agent).tableForNewServers, scope, () => this.choose(tables, agent, scope));
  }

  private choose(tables: readonly ServerTable[], agent: Agent, scope: Scope): ServerTable {
    const primary = (all: readonly ServerTable[]): ServerTable[] => all.filter((table) => !table.isSecondary);
    const others = tables.length > 1 ? this.selection.selectedIfReadable(scope) : [];
    const needed = others
      .filter((other) => other !== agent)
      .map((other) => primary(this.tables(other, scope)))
      .filter(({ length }) => length === 1)
      .flat();
    return (tables.find((own) => needed.some((table) => this.isSameTable(own, table))) ??
      primary(tables).at(-1)) as ServerTable;
  }

  /** The table in which an agent has this server, or would get it. */
  tableFor(agent: Agent, scope: Scope, name: string): ServerTable {
    const holding = this.tables(agent, scope).findLast(({ servers }) => Object.hasOwn(servers, name));
    return holding ?? this.table(agent, scope);
  }

  /** The file that a write to this one lands in. A path that cannot be followed is reported when it is read. */
  realPath({ path }: ConfigFile): string {
    return this.links.tryToFollow(path);
  }

  isSameTable(a: ServerTable, b: ServerTable): boolean {
    return this.identityOf(a) === this.identityOf(b) && sameValue(a.key, b.key);
  }

  private identityOf({ file }: ServerTable): string {
    return this.links.identityOf(this.realPath(file));
  }

  /** Every server name in these agents, in the order of their files. */
  names({ agents = this.selection.inView(), scope }: Focus = {}): string[] {
    const tables = agents.flatMap((agent) => this.configuration(agent).tables);
    const inScope = tables.filter((table) => !scope || table.scope === scope);
    return namesIn(inScope);
  }

  /** A name's entries, read-only ones too; each agent's in rising precedence. */
  entries(name: string, { agents = this.selection.inView(), scope }: Focus = {}): AgentEntry[] {
    const entries = agents.flatMap((agent) => this.entriesIn(agent, name));
    return scope ? entries.filter(({ table }) => table.scope === scope) : entries;
  }

  private entriesIn(agent: Agent, name: string): readonly AgentEntry[] {
    const { configuration, entriesByName } = this.stateOf(agent);
    return remembered(entriesByName, name, () =>
      configuration.entriesNamed(name).map((entry) => ({ ...entry, agent })),
    );
  }

  /** The entry that mcpctl would edit. */
  entry(agent: Agent, scope: Scope, name: string): AgentEntry | undefined {
    return this.entriesIn(agent, name).findLast(({ table }) => table.writable && table.scope === scope);
  }

  isPinnedAway(name: string, agent: string): boolean {
    return this.selection.isPinnedAway("project", name, agent);
  }

  settings(scope: SyncedScope): Settings {
    return this.once(`settings ${scope}`, () => new Settings(this.snapshot, this.settingsFile(scope)));
  }

  settingsFile(scope: SyncedScope): ConfigFile {
    if (scope === "user") return jsonFile(join(configDirectory(this.host), "settings.json"), true);
    return jsonFile(join(this.requireRoot(), PROJECT_SETTINGS), false);
  }

  requireRoot(): string {
    if (this.root) return this.root;
    throw new UserError("no-project", "the home directory is never a project", [
      "Run this in a project, or use",
      { step: "use-scope", scopes: ["user"] },
      ".",
    ]);
  }

  /** Works something out once for this view of the files. */
  once<T>(key: string, make: () => T): T {
    return remembered(this.cache, key, make) as T;
  }
}
