import { fieldsIn, type OwnSetting, ownSettings } from "../agents/encode-verified.ts";
import { differingFields } from "../model/fields.ts";
import { isObject, sameValue, valueAt } from "../model/json.ts";
import type { Server } from "../model/server.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/*
 * How an entry differs from a server, and what only its agent knows of it.
 */

export function differences(entry: AgentEntry, server: Server): string[] {
  const { dialect } = entry.agent;
  return entry.server
    ? differingFields(fieldsIn(dialect, entry.server), fieldsIn(dialect, server))
    : ["transport"];
}

export function ownSettingsOf({ agent, raw, native }: AgentEntry): OwnSetting[] {
  return native && isObject(raw) ? ownSettings(agent.dialect, raw, native) : [];
}

export function settingsLacking({ raw }: AgentEntry, settings: readonly OwnSetting[]): string[] {
  return settings
    .filter(({ path, value }) => !sameValue(valueAt(raw, path), value))
    .map(({ path }) => path.join("."));
}
