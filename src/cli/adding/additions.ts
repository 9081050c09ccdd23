import type { Command } from "commander";
import type { Agent } from "../../agents/agent.ts";
import {
  type Addition,
  type AddOptions,
  isRefused,
  type RefusedAddition,
} from "../../operations/addition.ts";
import {
  BRIDGE_NAME,
  bridgeCredentials,
  bridgeServer,
  updatedBridge,
} from "../../operations/bridge-entry.ts";
import { defaultScope, receiversOf } from "../../operations/receivers.ts";
import type { WritePolicy } from "../../planning/draft.ts";
import type { Outcome } from "../../planning/outcome.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { mayAsk } from "../carry-out.ts";
import {
  type FocusOptions,
  focusOf,
  type WriteOptions,
  withFocus,
  withPolicy,
  withWriting,
} from "../options.ts";
import type { Session } from "../session.ts";
import { type ServerFlags, stdioServer } from "./server-flags.ts";

/** What `add`, `add-json` and `import` share. */
export interface AddingOptions extends FocusOptions, WriteOptions, WritePolicy {
  readonly force?: boolean;
  readonly trust?: boolean;
}

/** What came of adding. */
export interface Added {
  readonly outcome: Outcome;
  /** The user has not seen all that the server would run. */
  readonly isUnseen?: boolean;
}

export function withAdding(command: Command): Command {
  return withWriting(withPolicy(withFocus(command)))
    .option("--trust", "let the tools run without asking")
    .option("--force", "replace a different server of the same name");
}

export function addOptionsOf(options: AddingOptions): AddOptions {
  return { ...options, ...focusOf(options) };
}

/** On a terminal, literal secrets, and values that an agent would corrupt, can go into the secret store. */
export async function withSecretsOffered(
  session: Session,
  options: AddingOptions,
  given: readonly (Addition | RefusedAddition)[],
): Promise<readonly (Addition | RefusedAddition)[]> {
  if (!mayAsk(session, options) || options.nativeOnly) return given;
  const { offerToStore } = await import("./secret-offers.ts");
  const { offerStoreForAddition } = await import("../prompts/mangled-values.ts");
  const items = [];
  for (const item of given) {
    const offered = isRefused(item) || options.allowSecrets ? item : await offerToStore(session, item);
    items.push(
      isRefused(offered) ? offered : await offerStoreForAddition(session, addOptionsOf(options), offered),
    );
  }
  return items;
}

export async function bridgeAddition(
  session: Session,
  options: AddingOptions & ServerFlags,
): Promise<Addition> {
  const receivers = receiversOf(new Workspace(session.host), BRIDGE_NAME, focusOf(options));
  const desktop = receivers.find(({ launch }) => launch.variables === "none");
  const stored =
    desktop &&
    (await (await import("./secret-offers.ts")).storedCredentials(session, mayAsk(session, options)));
  const unseen = desktop ? bridgeCredentials(session.host).filter((variable) => !stored?.has(variable)) : [];
  const plainFor = (agent: Agent) =>
    bridgeServer(session.host, agent, defaultScope(focusOf(options)), stored);
  const serverFor = (agent: Agent) => stdioServer(plainFor(agent), options);
  return {
    name: BRIDGE_NAME,
    serverFor,
    update: options.force
      ? undefined
      : (entry) => updatedBridge(entry, plainFor(entry.agent), serverFor(entry.agent)),
    notes: unseen.map(
      (variable) =>
        `${desktop?.title} does not see your shell's ${variable}. If Gemini CLI needs it, run \`mcpctl secret set ${variable}\`, then this command with --force.`,
    ),
  };
}
