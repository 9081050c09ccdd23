import type { Finding } from "../doctor/finding.ts";
import { failureFindings } from "../doctor/live.ts";
import { receptionOf, toolsetFor } from "../doctor/reception.ts";
import type { Trial } from "../doctor/request.ts";
import { type TrialOptions, tryServers } from "../doctor/trials.ts";
import { groupBy, remembered } from "../model/groups.ts";
import type { Tool } from "../probe/result.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { tokensOf } from "./tools.ts";
import { causeInWords, entriesToStart } from "./tools-source.ts";

/** What an agent's model gets. */
export interface Cost {
  readonly tools: number;
  readonly tokens: number;
}

/** Its own cost is that in the agent where it is dearest. */
export interface ServerCost extends Cost {
  readonly name: string;
  /** How many tools it has before any filter. */
  readonly available: number;
  readonly agents: Readonly<Record<string, Cost>>;
}

export interface Costs {
  /** The dearest first. */
  readonly servers: readonly ServerCost[];
  readonly agents: readonly (Cost & { readonly id: string; readonly servers: number })[];
  /** The servers that are missing from these agents' totals, and why. */
  readonly uncounted: readonly { name: string; agents: readonly string[]; reason: string }[];
}

const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);

/** `trials` are one server's, and all have succeeded. */
function costOf(trials: readonly [Trial, ...Trial[]]): ServerCost {
  // Agents that shared a start share its tools, which are then counted once.
  const known = new Map<Tool, number>();
  const tokensIn = (tool: Tool): number => remembered(known, tool, () => tokensOf(tool));
  const costs = trials.flatMap((trial) => {
    if (!trial.result.ok) return [];
    const { offered } = receptionOf(trial, trial.result);
    const cost = { tools: offered.length, tokens: sum(offered.map(tokensIn)) };
    return { id: trial.view.agent.id, cost, available: toolsetFor(trial, trial.result).tools.length };
  });
  const dearest = costs.reduce((a, b) => (b.cost.tokens > a.cost.tokens ? b : a));
  return {
    name: trials[0].entry.name,
    ...dearest.cost,
    available: dearest.available,
    agents: Object.fromEntries(costs.map(({ id, cost }) => [id, cost])),
  };
}

/** Starts every server that may be started, and adds up what its tools cost. */
export async function listCosts(workspace: Workspace, focus: Focus, options: TrialOptions): Promise<Costs> {
  // A profile's server costs nothing in an ordinary run.
  const viewed = (await entriesToStart(workspace, focus)).filter(([, { state }]) => state !== "inactive");
  // A shared start would count for each agent the tools that the server offers only to another.
  const { trials, untried } = await tryServers(viewed, { ...options, inventory: "all" });
  const answered = trials.filter(({ result }) => result.ok);
  const servers = groupBy(answered, ({ entry }) => entry.name)
    .map(costOf)
    .sort((a, b) => b.tokens - a.tokens);
  const agents = [...new Set(answered.map(({ view }) => view.agent.id))].map((id) => {
    const costs = servers.flatMap((server) => server.agents[id] ?? []);
    const [tools, tokens] = [sum(costs.map((cost) => cost.tools)), sum(costs.map((cost) => cost.tokens))];
    return { id, servers: costs.length, tools, tokens };
  });
  // What each agent withholds is a cause of its own. Other effects would only split one cause by agent.
  const reasonOf = (finding: Finding): string =>
    finding.rule === "variable-withheld" ? causeInWords(finding.rule, finding) : finding.message;
  const causes = groupBy(failureFindings(trials, untried), (finding) => [finding.server, reasonOf(finding)]);
  const uncounted = causes.map((findings) => ({
    name: findings[0].server ?? "",
    agents: findings.map(({ agent }) => agent.id),
    reason: reasonOf(findings[0]),
  }));
  return { servers, agents, uncounted };
}
