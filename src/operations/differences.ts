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

/** A login is one setting: its dozens of values are of use only together. */
export function ownSettingsOf({ agent, raw, native }: AgentEntry): OwnSetting[] {
  if (!native || !isObject(raw)) return [];
  const { dialect, loginKey } = agent;
  const settings = ownSettings(dialect, raw, native).filter(({ path }) => path[0] !== loginKey);
  const login = loginKey && raw[loginKey];
  return loginKey && login ? [...settings, { path: [loginKey], value: login }] : settings;
}

export function settingsLacking({ raw }: AgentEntry, settings: readonly OwnSetting[]): string[] {
  return settings
    .filter(({ path, value }) => !sameValue(valueAt(raw, path), value))
    .map(({ path }) => path.join("."));
}
