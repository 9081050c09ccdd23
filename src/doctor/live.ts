import { toolsOverruled } from "../agents/entry.ts";
import { launchFingerprint } from "../base/base.ts";
import { groupBy } from "../model/groups.ts";
import { isSameTool, matchesWildcard } from "../model/server.ts";
import { nearest } from "../model/slips.ts";
import { sentence } from "../model/words.ts";
import type { Toolset } from "../probe/result.ts";
import { failure } from "./causes/failure.ts";
import { entryFinding, type Finding } from "./finding.ts";
import { ruleOf, type Verdict } from "./live-rules.ts";
import { excessFaults, lossFaults } from "./losses.ts";
import { toolsetFor } from "./reception.ts";
import { launchKey, type Trial } from "./request.ts";
import { pathToTool } from "./rules/filters.ts";
import type { Untried } from "./trials.ts";
import { offers } from "./view.ts";

function* filterFaults({ view, entry }: Trial, { tools }: Toolset): Iterable<Verdict> {
  const { agent } = view;
  const names = tools.map(({ name }) => name);
  const spellings = [...names, ...names.map((name) => agent.dialect.spellExclusion?.(name) ?? name)];
  const { includeTools = [], excludeTools = [] } = entry.server ?? {};
  // A rule about all servers reaches this filter through sync, whether the server has such a tool or not.
  const fromRules = view.context
    .entries(entry.name)
    .flatMap(({ outerFilter }) => outerFilter?.excludeTools ?? []);
  // A rule may spell `a.b` as `a_b`. Its copy is right if it hides that tool under any name.
  const overruled = toolsOverruled(entry);
  const missesItsTool = (named: string): boolean => {
    if (overruled.includes(named)) return false;
    const meant = names.filter((name) => isSameTool(named, name));
    return meant.length > 0 ? meant.some((name) => offers(view, entry, name)) : !fromRules.includes(named);
  };
  for (const named of new Set([...includeTools, ...excludeTools.filter(missesItsTool)])) {
    // Patterns and joined names have a rule of their own.
    if (/[*,]/.test(named) || spellings.some((name) => matchesWildcard(named, name))) continue;
    const similar = nearest(named, names) ?? names.find((name) => named.endsWith(`_${name}`));
    const hint = similar ? `Did you mean "${similar}"?` : `\`mcpctl tools ${entry.name}\` lists them.`;
    const message = `Its filter names "${named}", but it has no such tool.`;
    yield ["filter-unknown-tool", { message, hint, path: pathToTool(entry.raw, named) }];
  }
}

/** `peers` are the trials that differ from this one only in what they inherit. */
function* verdicts(trial: Trial, peers: readonly Trial[]): Iterable<Verdict> {
  const { result, limit, view } = trial;
  if (!result.ok) return yield failure(trial, result, peers);
  const { agentsMs = limit.ms } = limit;
  if (result.startupMs > agentsMs) {
    yield [
      "server-timeout",
      {
        message: `It takes ${(result.startupMs / 1000).toFixed(1)} s to start.`,
        effect: `${view.agent.title} gives up after ${agentsMs / 1000} s.`,
        hint: `Raise ${limit.setting}.`,
      },
    ];
  }
  if (result.junk.length > 0) {
    const message = "It works, but prints other text than MCP on stdout.";
    yield [
      "stdout-junk",
      { severity: "warning", message, output: result.junk, hint: "Have it log to stderr." },
    ];
  }
  yield* filterFaults(trial, toolsetFor(trial, result));
  yield* lossFaults(trial, result);
}

const judged = new WeakMap<Trial, Finding[]>();

function findingsOf(trial: Trial, peers: readonly Trial[]): Finding[] {
  const findings =
    judged.get(trial) ??
    Array.from(verdicts(trial, peers), ([id, fault]) =>
      entryFinding(ruleOf(id), trial.view, trial.entry, fault),
    );
  judged.set(trial, findings);
  return findings;
}

function untriedFindings(trials: readonly Trial[], untried: readonly Untried[]): Finding[] {
  const identity = ({ entry: { name, server } }: Trial | Untried): string =>
    `${name} ${server && launchFingerprint(server)}`;
  const tried = new Set(untried.length > 0 ? trials.map(identity) : []);
  return untried
    .filter((one) => one.isFailure || !tried.has(identity(one)))
    .map(({ view, entry, reason, hint, isFailure }) =>
      entryFinding(ruleOf(isFailure ? "start-failed" : "not-probed"), view, entry, {
        message: isFailure ? sentence(reason) : `Not probed: ${reason}.`,
        hint,
      }),
    );
}

export function liveFindings(trials: readonly Trial[], untried: readonly Untried[]): Finding[] {
  return [
    ...groupBy(trials, launchKey).flatMap((peers) => peers.flatMap((trial) => findingsOf(trial, peers))),
    ...Array.from(excessFaults(trials), ([{ view, entry }, fault]) =>
      entryFinding(ruleOf("too-many-tools"), view, entry, fault),
    ),
    ...untriedFindings(trials, untried),
  ];
}

/** Why entries gave no answer. The trials that did answer are evidence: they show what a failed one lacks. */
export function failureFindings(trials: readonly Trial[], untried: readonly Untried[]): Finding[] {
  const hasFailed = ({ result }: Trial): boolean => !result.ok;
  return [
    ...groupBy(trials, launchKey).flatMap((peers) =>
      peers.filter(hasFailed).flatMap((trial) => findingsOf(trial, peers)),
    ),
    ...untriedFindings(trials.filter(hasFailed), untried),
  ];
}
