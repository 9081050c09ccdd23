import type { Agent } from "../agents/agent.ts";
import type { Extras } from "../agents/configuration.ts";
import type { OwnSetting, PreviousEntry } from "../agents/encode-verified.ts";
import type { Message } from "../model/message.ts";
import type { Server } from "../model/server.ts";
import type { WritePolicy } from "../planning/draft.ts";
import type { Skip } from "../planning/outcome.ts";
import type { AgentEntry, Focus } from "../workspace/workspace.ts";

/** An entry that came in one agent's dialect, with settings that only that agent knows. */
export interface OriginalEntry extends PreviousEntry {
  readonly agent: Agent;
  readonly settings: readonly OwnSetting[];
}

export interface Addition extends Extras {
  readonly name: string;
  /** The server for each agent. Only an entry that starts mcpctl itself differs between them. */
  readonly serverFor: (agent: Agent) => Server;
  /** Set when it is the same for all. */
  readonly server?: Server;
  readonly original?: OriginalEntry;
  /** What an existing entry becomes without `force`, if it is an older form of this server. */
  readonly update?: (entry: AgentEntry) => Server | undefined;
  /** What the user should know about how their input was read. */
  readonly notes?: readonly Message[];
}

/** A server that was given, and is not to be added. */
export type RefusedAddition = Omit<Skip, "agent" | "scope">;

export function isRefused(item: Addition | RefusedAddition): item is RefusedAddition {
  return "reason" in item;
}

export interface AddOptions extends Focus, WritePolicy {
  readonly force?: boolean;
  /** The user has neither named nor seen these servers, so adding them is no consent to start them. */
  readonly isUnseen?: boolean;
  /** The names of the secrets that the command stores before it writes. */
  readonly storedSecrets?: readonly string[];
}
