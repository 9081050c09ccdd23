import { isObject, type Value, valueAt } from "../../model/json.ts";
import { narrowed, type ToolFilter } from "../../model/server.ts";
import type { Edits, NewEntry } from "../configuration.ts";
import type { Entry, EntryContent, ServerTable } from "../entry.ts";
import type { ReadFile } from "../files.ts";
import { DeclaredConfiguration } from "../kit/configuration.ts";
import type { Mention } from "../mention.ts";
import { mentionsIn, presetLost } from "./mentions.ts";
import { permissionFilter, toolAccess } from "./tool-access.ts";

/** Whether an entry holds only the settings or the switch of a server that an extension provides. */
function belongsToExtension(raw: Value | undefined): boolean {
  if (!isObject(raw) || raw.command || raw.url) return false;
  return "settings" in raw || Object.keys(raw).every((key) => ["enabled", "source", "remote"].includes(key));
}

export class ZedConfiguration extends DeclaredConfiguration {
  /** Only a user's file has "agent" settings, but an import reads any file as a project's. */
  private get agentSettings(): Value | undefined {
    return this.tables.map(({ document }) => document?.data.agent).find(Boolean);
  }

  private accessTo(name: string): ReturnType<typeof toolAccess> {
    return toolAccess(this.agentSettings, name);
  }

  /** A profile is left out: a thread can have another, and 0.226 offers some tools that it turns off. */
  filterByRules(name: string, { scope }: ServerTable): ToolFilter {
    const filter = permissionFilter(scope === "user" ? this.agentSettings : undefined, name);
    // To deny every tool is a switch.
    return filter.includeTools?.length === 0 ? { excludeTools: filter.excludeTools } : filter;
  }

  protected override contentsNamed(name: string): EntryContent[] {
    return super.contentsNamed(name).map((content) => {
      if (!belongsToExtension(content.raw)) return content;
      return { ...content, problem: undefined, agentOnlyReason: "one of its extensions provides it" };
    });
  }

  /** Zed starts the user's servers before it reads a project. */
  protected override competes(): boolean {
    return false;
  }

  override entriesNamed(name: string): Entry[] {
    return super.entriesNamed(name).map((entry) => {
      const access = this.accessTo(name);
      const isBlocked = entry.state === "active" && access.outerFilter?.includeTools?.length === 0;
      const reason = 'the "agent" settings allow none of its tools';
      const hidingRule = `a rule under "agent" in ${this.userSettings()[0]?.file.path}`;
      const rules = this.filterByRules(name, entry.table);
      const server = entry.server && { ...entry.server, ...narrowed(entry.server, rules) };
      return { ...entry, ...access, server, hidingRule, ...(isBlocked && { state: "blocked", reason }) };
    });
  }

  hasStandingApproval(name: string): boolean {
    return !!this.accessTo(name).runsUnasked;
  }

  mentions(name: string): Mention[] {
    return this.userSettings().flatMap((settings) => mentionsIn(settings, name));
  }

  override guardLostByRenaming(old: string, name: string): string | undefined {
    const [settings] = this.userSettings();
    return settings && presetLost(settings, old, name);
  }

  private userSettings(): ReadFile[] {
    return this.tables
      .filter(({ scope }) => scope === "user")
      .map(({ scope, file, document }) => ({ scope, file, data: document?.data ?? {} }));
  }

  override write(entry: NewEntry): Edits {
    if (!belongsToExtension(valueAt(entry.table.servers, [entry.name]))) return super.write(entry);
    return { code: "agent-only", reason: "one of its extensions provides a server of that name" };
  }

  /** The name is the extension's. Without the entry its server would still start, even one that was off. */
  override erase(entry: Entry): Edits {
    if (!belongsToExtension(entry.raw)) return super.erase(entry);
    const reason =
      "one of its extensions provides it under that name; disable it, or uninstall the extension";
    return { code: "agent-only", reason };
  }
}
