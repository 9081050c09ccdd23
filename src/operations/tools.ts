import { estimateTokenCount } from "tokenx";
import type { AddOn } from "../agents/entry.ts";
import { serversToMention } from "../doctor/coverage.ts";
import { liveFindings } from "../doctor/live.ts";
import { receptionOf, toolsetFor } from "../doctor/reception.ts";
import { type TrialOptions, tryServers } from "../doctor/trials.ts";
import { offers, type ViewedEntry } from "../doctor/view.ts";
import { UserError } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import type { Value } from "../model/json.ts";
import { masker } from "../model/secrets.ts";
import { isSameTool, matchesWildcard, type Server } from "../model/server.ts";
import type { WritePolicy } from "../planning/draft.ts";
import type { Outcome } from "../planning/outcome.ts";
import type { Listing, Offering } from "../probe/result.ts";
import { adjustableAddOns } from "../workspace/add-ons.ts";
import type { UnselectedServer } from "../workspace/unselected.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { planEdit } from "./edit-entries.ts";
import { causeInWords, entriesToStart, FAILURE_CODES, noSuchTool, whyNotStarted } from "./tools-source.ts";

export interface ListedTool extends Described {
  /** About what its definition costs in each request to a model. */
  readonly tokens: number;
  /** The agents whose model does not get it, for any reason. */
  readonly hiddenIn: readonly string[];
  /** Those of them whose filter hides it. */
  readonly filteredIn: readonly string[];
  readonly inputSchema?: Value;
}

export interface Described {
  readonly name: string;
  readonly description?: string;
}

export interface Catalogue {
  readonly items: readonly Described[];
  readonly incomplete?: string;
}

/** Everything but the tools' names is masked. */
export interface ToolList {
  readonly prompts: Catalogue;
  readonly resources: Catalogue;
  readonly agents: readonly string[];
  /** The copies that unselected agents have. Their filters may be others. */
  readonly unselected: readonly UnselectedServer[];
  readonly addOns: readonly AddOn[];
  readonly tools: readonly ListedTool[];
  /** The agents that lose tools which no filter hides, with the cause. */
  readonly problems: readonly { readonly agent: string; readonly message: string }[];
}

/** About what a tool's definition costs in each request to a model. */
export function tokensOf({ name, description, definition: { inputSchema } }: Offering): number {
  return estimateTokenCount(JSON.stringify({ name, description, inputSchema }));
}

/** A server may give its own key as a parameter's default. */
function maskedSchema(value: Value, mask: (text: string) => string): Value {
  return JSON.parse(JSON.stringify(value), (_key, item) => (typeof item === "string" ? mask(item) : item));
}

/** What a server offers, or why that cannot be known. */
export async function listTools(
  workspace: Workspace,
  name: string,
  focus: Focus,
  options: TrialOptions & { readonly withSchemas?: boolean },
): Promise<ToolList | UserError> {
  const viewed = await entriesToStart(workspace, focus, name);
  const { trials, untried } = await tryServers(viewed, { ...options, inventory: "all" });
  const [inventory] = trials
    .flatMap(({ result }) => (result.ok ? [result] : []))
    .sort((a, b) => b.tools.length - a.tools.length);
  if (!inventory) {
    const [cause] = liveFindings(trials, untried);
    const hint = cause?.rule === "not-probed" ? cause.hint : `\`mcpctl doctor ${name}\` tells more.`;
    const why = cause ? [causeInWords(cause.rule, cause), hint] : whyNotStarted(workspace, name, focus);
    const [failure] = trials.flatMap(({ result }) => (result.ok ? [] : [result]));
    const code = failure ? FAILURE_CODES[failure.kind] : (untried[0]?.code ?? "cannot-start");
    return new UserError(code, `the tools of "${name}" cannot be listed`, why);
  }
  const mask = masker(trials.flatMap((trial) => trial.secrets));
  const masked = (text?: string): string | undefined => text && mask(text);
  const catalogue = ({ items, incomplete }: Listing = { items: [] }): Catalogue => ({
    items: items.map((item) => ({ name: masked(item.name) ?? "", description: masked(item.description) })),
    incomplete,
  });
  const offered = new Map(
    trials.map((trial) => {
      const tools = trial.result.ok ? receptionOf(trial, trial.result).offered : [];
      return [trial.view, new Set(tools.map((tool) => tool.name))];
    }),
  );
  // A server may offer each agent other tools.
  const listed = trials.flatMap((trial) => (trial.result.ok ? toolsetFor(trial, trial.result).tools : []));
  const named = listed.filter((tool) => tool.name !== "");
  const agentsWhere = (holds: (one: ViewedEntry) => boolean): string[] =>
    viewed.filter(holds).map(([{ agent }]) => agent.id);
  const tools = groupBy(named, (tool) => tool.name).map(([{ name: tool, description, definition }]) => ({
    name: tool,
    description: masked(description),
    tokens: tokensOf({ name: tool, description, definition }),
    inputSchema: options.withSchemas ? maskedSchema(definition.inputSchema ?? {}, mask) : undefined,
    // Of an agent that was not tried, only the filter is known.
    hiddenIn: agentsWhere(([view, entry]) => !(offered.get(view)?.has(tool) ?? offers(view, entry, tool))),
    filteredIn: agentsWhere(([view, entry]) => !offers(view, entry, tool)),
  }));
  const problems = liveFindings(trials, [])
    .filter(({ severity, rule, effect }) => severity === "error" || (rule.startsWith("tool") && effect))
    .map((finding) => ({ agent: finding.agent.id, message: causeInWords(finding.rule, finding) }));
  return {
    tools,
    problems,
    unselected: serversToMention(workspace, focus).filter((server) => server.name === name),
    prompts: catalogue(inventory.prompts),
    resources: catalogue(inventory.resources),
    addOns: viewed.flatMap(([, { table }]) => table.addOn ?? []),
    agents: viewed.map(([{ agent }]) => agent.id),
  };
}

/**
 * Throws for a name that matches no tool, since a misspelt filter would silently hide nothing, or everything.
 * Resolves to the reason if the server's tools cannot be listed.
 */
export async function checkToolNames(
  server: string,
  { include = [], exclude = [] }: FilterChange,
  list: () => Promise<ToolList | UserError>,
): Promise<UserError | undefined> {
  const given = [...include, ...exclude];
  if (given.length === 0) return undefined;
  const listed = await list();
  if (listed instanceof UserError) return listed;
  const names = listed.tools.map(({ name }) => name);
  const unknown = given.find((named) => !names.some((name) => matchesWildcard(named, name)));
  if (unknown === undefined) return undefined;
  throw noSuchTool(server, unknown, listed.tools);
}

/** The answer to a checklist of all the server's tools. */
export interface ToolChoice {
  readonly all: readonly string[];
  readonly chosen: readonly string[];
}

export interface FilterChange {
  /** Becomes the allow-list. */
  readonly include?: readonly string[];
  /** Joins the exclusions. */
  readonly exclude?: readonly string[];
  /** Start from no filter. */
  readonly reset?: boolean;
}

export function planFilter(
  workspace: Workspace,
  name: string,
  focus: Focus & WritePolicy,
  change: FilterChange | ToolChoice,
): Outcome {
  const edit = (server: Server): Server =>
    "chosen" in change ? withChoice(server, change.all, change.chosen) : withFilter(server, change);
  return planEdit(workspace, name, focus, edit, adjustableAddOns(workspace, name, focus));
}

function withFilter(server: Server, { include, exclude = [], reset }: FilterChange): Server {
  const kept = reset ? [] : server.excludeTools;
  const isIncluded = (named: string): boolean =>
    !named.includes("*") && !!include?.some((tool) => isSameTool(named, tool));
  const includeTools = include ?? (reset ? undefined : server.includeTools);
  return {
    ...server,
    includeTools: includeTools?.filter((tool) => !exclude.some((named) => matchesWildcard(named, tool))),
    excludeTools: [...new Set([...kept.filter((named) => !isIncluded(named)), ...exclude])],
  };
}

/** Offers exactly the `chosen` of `all` tools. An allow-list stays one, so that new tools stay hidden. */
export function withChoice(server: Server, all: readonly string[], chosen: readonly string[]): Server {
  const kept = server.excludeTools.filter((named) => !chosen.some((tool) => isSameTool(named, tool)));
  if (server.includeTools) return { ...server, includeTools: chosen, excludeTools: kept };
  const added = all.filter(
    (tool) => !chosen.includes(tool) && !kept.some((named) => isSameTool(named, tool)),
  );
  return { ...server, excludeTools: [...kept, ...added] };
}
