import { basename } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { orFailure, UserError, unlessFailing } from "../model/errors.ts";
import { remembered } from "../model/groups.ts";
import type { Host } from "../model/host.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { Settings } from "./settings.ts";

/** The agents of a project or a user that has chosen none. A newly known agent never joins by itself. */
export const DEFAULT_AGENTS = AGENTS.filter(({ id }) => ["claude", "gemini", "codex"].includes(id));

const SCOPES = ["project", "user"] as const;

/** Which of the known agents mcpctl works on, in each scope. The settings files decide. */
export class Selection {
  private readonly selectedByScope = new Map<Scope, readonly Agent[]>();
  private readonly receiversByScope = new Map<Scope, readonly Agent[]>();
  private readonly viewedByScope = new Map<Scope, readonly Agent[]>();
  private viewed?: readonly Agent[];

  /** `settingsOf` gives undefined for project scope outside a project. */
  constructor(
    private readonly host: Host,
    private readonly settingsOf: (scope: SyncedScope) => Settings | undefined,
  ) {}

  /** The agents that the scope's settings list, or the default ones. */
  selected(scope: Scope): readonly Agent[] {
    return remembered(this.selectedByScope, scope, () => {
      const agents = this.listed(scope) ?? DEFAULT_AGENTS;
      return agents.filter(({ scopes }) => scopes.includes(scope));
    });
  }

  /** The agents that get a new server. Project files serve a team, so only user scope asks what is installed. */
  receivers(scope: Scope): readonly Agent[] {
    const isWanted = (agent: Agent): boolean =>
      scope !== "user" || this.listed(scope) !== undefined || agent.isInstalled(this.host);
    return remembered(this.receiversByScope, scope, () => this.selected(scope).filter(isWanted));
  }

  /** The agents that a server belongs in. */
  of(scope: Scope, name: string): readonly Agent[] {
    const pinned = scope === "local" ? undefined : this.settingsOf(scope)?.pinOf(name);
    return pinned?.filter(({ scopes }) => scopes.includes(scope)) ?? this.receivers(scope);
  }

  /** False too while the scope's settings cannot be read. */
  isPinned(scope: Scope, name: string): boolean {
    return scope !== "local" && !!unlessFailing(() => this.settingsOf(scope)?.pinOf(name));
  }

  /** Whether a pin leaves out the agent with this id. */
  isPinnedAway(scope: Scope, name: string, agent: string): boolean {
    return this.isPinned(scope, name) && !this.of(scope, name).some(({ id }) => id === agent);
  }

  /** The agents that a command reads when the user names none: those that any scope selects, or any pin names. */
  inView(): readonly Agent[] {
    if (this.viewed) return this.viewed;
    const agents = new Set([...SCOPES, "local" as const].flatMap((scope) => this.inViewFor(scope)));
    this.viewed = AGENTS.filter((agent) => agents.has(agent));
    return this.viewed;
  }

  /** The agents that this scope selects, or that one of its pins names. */
  inViewFor(scope: Scope): readonly Agent[] {
    if (scope === "local") return this.selected(scope);
    const listed = (): readonly Agent[] => {
      const settings = this.settingsOf(scope);
      return settings ? [...this.selected(scope), ...settings.pinnedAgents()] : [];
    };
    return remembered(this.viewedByScope, scope, () => unlessFailing(listed) ?? DEFAULT_AGENTS);
  }

  /** Whether the project has chosen the agent, or this user runs it in every project. */
  isUsedInProject(agent: Agent): boolean {
    if (this.inViewFor("project").includes(agent)) return true;
    return (unlessFailing(() => this.receivers("user")) ?? DEFAULT_AGENTS).includes(agent);
  }

  /** For a command that goes on without settings that it cannot read. */
  selectedIfReadable(scope: Scope): readonly Agent[] {
    return unlessFailing(() => this.selected(scope)) ?? DEFAULT_AGENTS;
  }

  /** Why the settings that `selectedIfReadable` passes over cannot be used. */
  errors(): UserError[] {
    return SCOPES.map((scope) => orFailure(() => this.listed(scope))).filter(
      (read) => read instanceof UserError,
    );
  }

  /** Teammates upgrade at different times, so a newer mcpctl's agents are passed over, with these notes. */
  notesOnUnknownAgents(): string[] {
    return SCOPES.flatMap((scope) => {
      const settings = unlessFailing(() => this.settingsOf(scope));
      const ids = settings?.unknownIds() ?? [];
      if (!settings || ids.length === 0) return [];
      const names = listOf(ids.map((id) => `"${id}"`));
      return `${basename(settings.file.path)} names ${names}, which this version of mcpctl does not know and passes over.`;
    });
  }

  private listed(scope: Scope): readonly Agent[] | undefined {
    return scope === "local" ? undefined : this.settingsOf(scope)?.agents;
  }
}
