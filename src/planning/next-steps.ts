import { awaitsTrust } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { isBridge } from "../bridge/registration.ts";
import { glanceAtKeys, SECRET_PREFIX } from "../credentials/vault-file.ts";
import { groupBy } from "../model/groups.ts";
import type { Message } from "../model/message.ts";
import { unfilledSlots } from "../model/placeholders.ts";
import { isLeftToServer, referencesOf, type Server, slotsOf } from "../model/server.ts";
import { isSecret, isVariable } from "../model/template.ts";
import { listOf } from "../model/words.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { ServerChange, Skip } from "./outcome.ts";
import { redirectsToRegister } from "./redirects.ts";

/** What a command is about to do. */
interface Work {
  readonly changes: readonly ServerChange[];
  readonly skipped: readonly Skip[];
  readonly storedSecrets: ReadonlySet<string>;
}

const STARTS_A_SERVER = ["add", "update", "enable"];
const UNSEEN_BY_AGENTS = ["pin", "unpin", "select", "deselect", "group", "ungroup"];

export function isSeenByAgents({ action }: Pick<ServerChange, "action">): boolean {
  return !UNSEEN_BY_AGENTS.includes(action);
}

function neededVariables(server: Server): string[] {
  return slotsOf(server).flatMap(({ field, value }) =>
    value
      .filter(isVariable)
      .filter(({ variable, fallback }) => fallback === undefined && !isLeftToServer(server, field, variable))
      .map(({ variable }) => variable),
  );
}

/** The variables that an agent does not pass on, or not yet. */
function withheldVariables({ host }: Workspace, entries: readonly AgentEntry[]): string[] {
  // The bridge forwards many variables, and needs only the sign-in that is set.
  const variablesOf = ({ server }: AgentEntry): string[] => {
    const names = server ? neededVariables(server) : [];
    return server && isBridge(server) ? names.filter((name) => host.env[name]) : names;
  };
  const concerned = entries.filter(
    ({ agent: { launch } }) => launch.variables === "none" || launch.variablesApprovedIn,
  );
  return groupBy(concerned, ({ agent }) => [agent.id]).flatMap((group) => {
    const { title, launch } = group[0].agent;
    const names = [...new Set(group.flatMap(variablesOf))];
    if (names.length === 0) return [];
    return launch.variablesApprovedIn
      ? `${title} passes on ${listOf(names)} only once approved in ${launch.variablesApprovedIn}.`
      : `${title} does not see your shell's ${listOf(names)}. Use \${secret:NAME} instead.`;
  });
}

function secretsToStore(
  { host }: Workspace,
  entries: readonly AgentEntry[],
  { storedSecrets }: Work,
): string[] {
  const references = entries.flatMap(({ server }) => (server ? referencesOf(server) : []));
  const needed = new Set(references.filter(isSecret).map(({ secret }) => secret));
  const stored = needed.size > 0 ? glanceAtKeys(host) : [];
  return [...needed]
    .filter((name) => !storedSecrets.has(name) && !stored.includes(SECRET_PREFIX + name))
    .map((name) => `Run \`mcpctl secret set ${name}\`: that secret is not stored.`);
}

function valuesToFillIn(entries: readonly AgentEntry[]): Set<string> {
  return new Set(
    entries.flatMap(({ name, server }) =>
      (server ? unfilledSlots(server) : []).map(({ problem }) => `${name}: ${problem}`),
    ),
  );
}

/** The servers that their agents will not start, unless a skip or a change has said so already. */
function heldBack(entries: readonly AgentEntry[], { skipped, changes }: Work): string[] {
  const reports = [
    ...skipped.filter(({ code }) => code === "will-not-start"),
    ...changes.filter(({ action }) => action === "disable"),
  ];
  const isReported = ({ agent, name }: AgentEntry): boolean =>
    reports.some((report) => report.agent === agent.id && report.name === name);
  const held = entries.filter((entry) => entry.reason && !awaitsTrust(entry) && !isReported(entry));
  return groupBy(held, ({ agent, reason }) => [agent.id, reason]).map((group) => {
    const [{ agent, reason }] = group;
    return `${agent.title} will not start ${listOf(group.map(({ name }) => name))}: ${reason}.`;
  });
}

/** What the user still has to do before the changes take effect. */
export function nextSteps(before: Workspace, after: Workspace, work: Work): Message[] {
  const changed = work.changes.filter(isSeenByAgents).flatMap((change) => {
    const readers = AGENTS.filter(({ id }) => (change.readers ?? [change.agent]).includes(id));
    return readers.map((agent) => ({ ...change, agent }));
  });
  const entries = changed
    .filter(({ action }) => STARTS_A_SERVER.includes(action))
    .flatMap(({ agent, scope, name }) => after.entry(agent, scope, name) ?? []);
  const earlier = changed.flatMap(({ agent, scope, name }) => before.entry(agent, scope, name) ?? []);

  const unset = entries
    .filter(({ agent }) => agent.launch.variables !== "none")
    .flatMap(({ server }) => (server && !isBridge(server) ? neededVariables(server) : []))
    .filter((variable) => !after.host.env[variable]);
  // A project has its agents' files for the team's sake, whether or not this machine has those agents.
  const absent = AGENTS.filter(
    (agent) => changed.some((change) => change.agent === agent) && !agent.isInstalled(after.host),
  );
  const titlesHere = (items: readonly Pick<AgentEntry, "agent">[]): string[] =>
    items.filter(({ agent }) => !absent.includes(agent)).map(({ agent }) => agent.title);
  const waiting = titlesHere(entries.filter(awaitsTrust));
  const running = titlesHere(changed);

  return [
    ...heldBack(entries, work),
    ...(unset.length > 0 ? [`Export ${listOf(unset)} where the agents start: not set in this shell.`] : []),
    ...withheldVariables(after, entries),
    ...entries.flatMap(({ agent, name, server }) => {
      const cause = server && agent.launch.withholds?.(server);
      return cause ? `${name}: ${cause}.` : [];
    }),
    ...secretsToStore(after, entries, work),
    ...valuesToFillIn(entries),
    ...redirectsToRegister(entries, earlier),
    ...(waiting.length > 0 ? [`Approve the project in ${listOf(waiting)}, or run \`mcpctl trust\`.`] : []),
    ...(running.length > 0 ? [`Restart ${listOf(running)} to load the change.`] : []),
  ];
}
