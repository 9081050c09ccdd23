import { join } from "node:path";
import type { Agent, Configuration, Context, Entry, Source } from "../agents/agent.ts";
import { jsonFile } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import type { Scope } from "../model/server.ts";
import type { FileEdit } from "../store/plan.ts";
import { Snapshot } from "../store/snapshot.ts";
import { configDirectory, stateDirectory } from "../system/directories.ts";
import type { Repository } from "../system/git.ts";
import { fingerprint } from "../system/hash.ts";
import { Base } from "./base.ts";
import { locateProject, type Project } from "./project.ts";
import { Settings } from "./settings.ts";

/** What the user named with --agent and --scope. */
export interface Selection {
  readonly agents?: readonly Agent[];
  readonly scope?: Scope;
}

export interface AgentEntry extends Entry {
  readonly agent: Agent;
}

export const USUAL_AGENTS = AGENTS.filter((agent) => !agent.onlyWhenNamed);

/** Every agent's configuration as seen from one directory, read on demand and once. */
export class Workspace implements Context {
  readonly root: string | undefined;
  readonly repository: Repository | undefined;
  private readonly cache = new Map<string, unknown>();

  constructor(
    readonly host: Host,
    readonly snapshot: Snapshot = new Snapshot(),
    project: Project = locateProject(host),
  ) {
    this.root = project.root;
    this.repository = project.repository;
  }

  /** The workspace as it will be once the edits are made. */
  after(edits: readonly FileEdit[]): Workspace {
    return edits.length === 0 ? this : new Workspace(this.host, this.snapshot.withEdits(edits), this);
  }

  configuration(agent: Agent): Configuration {
    return this.once(`configuration ${agent.id}`, () => agent.load(this));
  }

  /** The table that mcpctl writes for this agent and scope. */
  source(agent: Agent, scope: Scope): Source {
    if (!agent.scopes.includes(scope)) {
      throw new UserError(
        `${agent.title} has no ${scope} scope`,
        `Use --scope ${agent.scopes.join(" or ")}.`,
      );
    }
    if (scope === "project") this.requireRoot();
    return this.configuration(agent).sources.find(
      (source) => source.writable && source.scope === scope,
    ) as Source;
  }

  /** Every server name in these agents, in the order of their files. */
  names({ agents = USUAL_AGENTS, scope }: Selection = {}): string[] {
    const sources = agents.flatMap((agent) => this.configuration(agent).sources);
    const inScope = sources.filter((source) => !scope || source.scope === scope);
    return [...new Set(inScope.flatMap(({ servers }) => Object.keys(servers)))];
  }

  /** A name's entries, read-only ones too; each agent's in rising precedence. */
  entries(name: string, { agents = USUAL_AGENTS, scope }: Selection = {}): AgentEntry[] {
    const entriesIn = (agent: Agent): AgentEntry[] =>
      this.once(`entries ${agent.id} ${name}`, () =>
        this.configuration(agent)
          .entriesNamed(name)
          .map((entry) => ({ ...entry, agent })),
      );
    return agents.flatMap(entriesIn).filter(({ source }) => !scope || source.scope === scope);
  }

  /** The entry that mcpctl would edit. */
  entry(agent: Agent, scope: Scope, name: string): AgentEntry | undefined {
    return this.entries(name, { agents: [agent], scope }).find(({ source }) => source.writable);
  }

  /** Project files serve a team, so there the answer must not depend on what this machine has installed. */
  defaultAgents(scope: Scope): readonly Agent[] {
    return this.once(`agents ${scope}`, () => {
      const chosen = scope === "local" ? undefined : this.settings(scope).agents;
      const agents =
        chosen ?? USUAL_AGENTS.filter((agent) => scope !== "user" || agent.isInstalled(this.host));
      return agents.filter((agent) => agent.scopes.includes(scope));
    });
  }

  /** The agents that a server belongs in. */
  agentsFor(scope: Scope, name: string): readonly Agent[] {
    const pinned = scope === "local" ? undefined : this.settings(scope).pinOf(name);
    return pinned?.filter((agent) => agent.scopes.includes(scope)) ?? this.defaultAgents(scope);
  }

  settings(scope: Exclude<Scope, "local">): Settings {
    return this.once(`settings ${scope}`, () => {
      const isUser = scope === "user";
      const path = isUser
        ? join(configDirectory(this.host), "settings.json")
        : join(this.requireRoot(), ".mcpctl.json");
      return new Settings(this.snapshot, jsonFile(path, isUser));
    });
  }

  base(scope: Scope): Base {
    return this.once(`base ${scope}`, () => {
      // With CODEX_HOME or its like, one user has several sets of files, and each needs its own base.
      const files = (): string[] => USUAL_AGENTS.map((agent) => this.source(agent, scope).file.path);
      const place = scope === "user" ? files().join("\n") : (this.root ?? this.host.cwd);
      const path = join(stateDirectory(this.host), "bases", `${scope}-${fingerprint(place)}.json`);
      return new Base(this.snapshot, jsonFile(path, true));
    });
  }

  requireRoot(): string {
    if (this.root) return this.root;
    throw new UserError(
      "the home directory is never a project",
      "Run this in a project, or use --scope user.",
    );
  }

  private once<T>(key: string, make: () => T): T {
    if (!this.cache.has(key)) this.cache.set(key, make());
    return this.cache.get(key) as T;
  }
}
