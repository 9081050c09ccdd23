import { basename, sep } from "node:path";
import type { Agent } from "../agents/agent.ts";
import type { Configuration } from "../agents/configuration.ts";
import { ownSettings } from "../agents/encode-verified.ts";
import { isOff } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { FORWARDED_VARIABLES, isBridge } from "../bridge/registration.ts";
import { describeServer, describeTarget } from "../model/describe.ts";
import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { isObject, sameValue, type Value } from "../model/json.ts";
import { isLauncherKey, mcpctlInvocation } from "../model/launcher-entry.ts";
import type { Refusal } from "../model/refusal.ts";
import { maskedJson } from "../model/secrets.ts";
import type { Server } from "../model/server.ts";
import { suspectsIn } from "../model/suspects.ts";
import { soleVariable, type Template } from "../model/template.ts";
import { Draft, type Target, targetOf } from "../planning/draft.ts";
import { abandon, finish } from "../planning/finish.ts";
import { carryOffSwitches, guardsAlone } from "../planning/new-readers.ts";
import type { Outcome } from "../planning/outcome.ts";
import { absoluteProgram, mcpctlOnPath } from "../system/own-program.ts";
import { addOnEntries, namesWithAddOns } from "../workspace/add-ons.ts";
import { looseReadings } from "../workspace/loose-readers.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { assertReadable } from "./holders.ts";

type Trust = NonNullable<Configuration["trust"]>;

/** What trusting the project lets one agent do. */
export interface Grant {
  readonly agent: Agent;
  readonly trust: Trust;
  readonly entries: readonly AgentEntry[];
  readonly otherCommands: readonly string[];
}

function withFolderTrust(workspace: Workspace): Agent[] {
  return workspace.selection.inView().filter((agent) => workspace.configuration(agent).trust);
}

function hasProjectServers(workspace: Workspace, agent: Agent): boolean {
  return (
    agent.scopes.includes("project") && workspace.names({ agents: [agent], scope: "project" }).length > 0
  );
}

/** Trust would start the project's entries in an agent for which nobody keeps them up. */
function isLeftOut(workspace: Workspace, agent: Agent): boolean {
  return !workspace.selection.inViewFor("project").includes(agent) && hasProjectServers(workspace, agent);
}

function trustNotSet({ title, hasOwnTrust }: Agent): UserError {
  const leaveOut = { step: "leave-agent-out" } as const;
  if (!hasOwnTrust)
    return new UserError("unsupported", `mcpctl knows of no folder trust in ${title}`, leaveOut);
  return new UserError("unsupported", `mcpctl cannot set ${title}'s folder trust`, [
    `Open the folder in ${title}, and set it there.`,
    leaveOut,
  ]);
}

function trusting(workspace: Workspace, agents: readonly Agent[]): { agent: Agent; trust: Trust }[] {
  if (!workspace.root)
    throw new UserError("no-project", "the home directory is never a project", "Run this in a project.");
  return agents.map((agent) => {
    const { trust } = workspace.configuration(agent);
    if (!trust) throw trustNotSet(agent);
    assertReadable(workspace, [agent], "user");
    return { agent, trust };
  });
}

/** Unless agents are named, trust goes only to those that are installed and have a server to start here. */
export function reviewTrust(workspace: Workspace, named: readonly Agent[] | undefined): Grant[] {
  const agents =
    named ??
    withFolderTrust(workspace).filter(
      (agent) => agent.isInstalled(workspace.host) && !isLeftOut(workspace, agent),
    );
  return trusting(workspace, agents).flatMap(({ agent, trust }) => {
    // What cannot be read cannot be shown, and so must not be trusted.
    const { tables } = workspace.configuration(agent);
    const unreadable = tables.find(({ scope, error }) => scope === "project" && error);
    if (unreadable) throw unreadable.error;
    if (!named && namesWithAddOns(workspace, { agents: [agent] }).length === 0) return [];
    const focus = { agents: [agent], scope: "project" } as const;
    const entries = workspace.names(focus).flatMap((name) => workspace.entries(name, focus));
    entries.push(...addOnEntries(workspace, focus).filter(({ state }) => state === "pending"));
    return [{ agent, trust, entries, otherCommands: trust.otherCommands?.() ?? [] }];
  });
}

function masked(value: Value, key?: string): string {
  return maskedJson(value, suspectsIn(value, key));
}

function surroundingsOf(server: Server): [string, string][] {
  return [...describeServer(server)].filter(([key]) => /^(?:cwd$|env\.|headers\.)/.test(key));
}

/** What an entry sets for the launcher's own process alone. `NODE_OPTIONS` there runs any code. */
function launcherSurroundings(entry: Server, server: Server): [string, string][] {
  if (entry.transport !== "stdio") return [];
  const env = [...entry.env].filter(([key, value]) => !isLauncherKey(key) && soleVariable(value) !== key);
  const shown = new Map(surroundingsOf(server));
  return surroundingsOf({ ...entry, env: new Map(env) })
    .filter(([key, text]) => shown.get(key) !== text)
    .map(([key, text]) => [`launcher ${key}`, text]);
}

/** All that decides what an entry runs or contacts, as pairs of label and text that are safe to show. */
export function disclose({ agent, raw, server, native, launcher }: AgentEntry): [string, string][] {
  // Where layers merge, what the agent starts is more than this entry.
  const shown = launcher ? server : (native ?? server);
  if (!shown || !isObject(raw)) return [["entry", masked(raw)]];
  const own = ownSettings(agent.dialect, raw, native ?? shown);
  return [
    [shown.transport === "stdio" ? "runs" : "contacts", describeTarget(shown)],
    ...(launcher ? [["through", `${launcher.join(" ")} run`] as [string, string]] : []),
    ...surroundingsOf(shown),
    ...(launcher && native ? launcherSurroundings(native, shown) : []),
    ...own.map(({ path, value }): [string, string] => [path.join("."), masked(value, path.at(-1))]),
  ];
}

/** Whether the entry starts this mcpctl's bridge, and sets nothing that could make it run something else. */
export function isOwnBridge(host: Host, { server, native, agentOnlyReason }: AgentEntry): boolean {
  const startsUs = (each: Server): boolean => {
    const program = mcpctlInvocation(each)?.program;
    if (!program || each.transport !== "stdio" || each.cwd) return false;
    const isForwarded = ([key, value]: [string, Template]): boolean =>
      FORWARDED_VARIABLES.includes(key) && soleVariable(value) === key;
    if (![...each.env].every(isForwarded)) return false;
    return sameValue(program, ["mcpctl"])
      ? mcpctlOnPath(host) === "ours"
      : sameValue(program, absoluteProgram(host));
  };
  return !!server && !agentOnlyReason && isBridge(server) && [server, native ?? server].every(startsUs);
}

function contentOf(grants: readonly Grant[]): Value {
  return grants.map(({ agent, trust, entries, otherCommands }) => [
    agent.id,
    trust.folder,
    otherCommands,
    entries.map((entry) => [entry.name, entry.raw, entry.table.file.path, isOff(entry)]),
  ]);
}

function folderTarget(agent: Agent, { folder }: Trust): Target {
  return { agent, scope: "project", name: basename(folder) + sep };
}

/** Trust must not hand an agent the tools that the project hides from the others. */
function refuseLooseReader(workspace: Workspace, agent: Agent): Refusal | undefined {
  const [reading] = looseReadings(workspace, agent);
  if (!reading) return undefined;
  const cure = `\`mcpctl agents add ${agent.id}\` gives it the project's restrictions`;
  return { code: "widening", reason: `${reading.loose.name} would ${reading.widening}; ${cure}` };
}

/** What to say of the installed agents that have a server here, and that `trust` passes over unless they are named. */
function notesOnOtherAgents(workspace: Workspace): string[] {
  const present = AGENTS.filter(
    (agent) => agent.isInstalled(workspace.host) && hasProjectServers(workspace, agent),
  );
  const unselected = present.filter(
    (agent) => isLeftOut(workspace, agent) && workspace.configuration(agent).trust,
  );
  const withOwnTrust = present.filter((agent) => agent.hasOwnTrust);
  return [
    ...unselected.map(
      ({ id, title }) =>
        `${title} has servers here, but is not selected. Run \`mcpctl agents add ${id}\`, then \`mcpctl trust\` again.`,
    ),
    ...withOwnTrust.map(({ title }) => `${title} asks for its own trust when you open the folder.`),
  ];
}

/** Grants exactly what was `shown`. */
export function planTrust(
  workspace: Workspace,
  named: readonly Agent[] | undefined,
  shown: readonly Grant[],
): Outcome {
  const grants = reviewTrust(workspace, named);
  if (!sameValue(contentOf(grants), contentOf(shown))) {
    throw new UserError(
      "changed-meanwhile",
      "the project's servers changed while you were deciding; nothing was trusted",
      "Run the command again.",
    );
  }
  const draft = new Draft(workspace, { agents: named });
  const notes = named ? [] : notesOnOtherAgents(workspace);
  // With nothing to trust the user was asked nothing, so not even an agent's upkeep is written.
  if (grants.length === 0) return { ...abandon(draft), notes, explanations: notes };
  for (const note of notes) draft.notes.add(note);
  const granted = grants.filter(({ agent, trust, entries }) => {
    const refusal = refuseLooseReader(workspace, agent);
    if (refusal) return draft.skip(folderTarget(agent, trust), refusal);
    const names = entries
      .filter(({ state }) => state !== "rejected" && state !== "invalid")
      .map(({ name }) => name);
    return draft.change(folderTarget(agent, trust), "trust", trust.set([...new Set(names)], true));
  });
  // Trust in a folder starts all its servers, also one that the table's other reader refuses or asks about.
  const trusted = granted.filter(({ agent }) => draft.changes.some((change) => change.agent === agent.id));
  for (const { agent } of trusted)
    carryOffSwitches(
      draft,
      agent,
      "project",
      (other, own) => other.state === "rejected" || guardsAlone(other, own),
    );
  const after = draft.advance();
  for (const { agent, entries } of granted) {
    for (const name of new Set(entries.map((entry) => entry.name))) {
      const entry = after.entries(name, { agents: [agent], scope: "project" }).at(-1);
      if (entry?.reason)
        draft.skip(targetOf(entry), {
          code: "will-not-start",
          reason: `it will not start: ${entry.reason}`,
          isExpected: isOff(entry) || entry.state === "shadowed",
        });
    }
  }
  return finish(draft);
}

export function planRevoke(
  workspace: Workspace,
  agents: readonly Agent[] = withFolderTrust(workspace),
): Outcome {
  const draft = new Draft(workspace, { agents });
  for (const { agent, trust } of trusting(workspace, agents)) {
    const target = folderTarget(agent, trust);
    draft.change(target, "revoke", trust.set([], false));
    for (const grant of draft.advance().configuration(agent).trust?.otherGrants() ?? []) {
      draft.skip(target, { code: "still-trusted", reason: `still in force: ${grant}` });
    }
  }
  return finish(draft);
}
