import type { Agent } from "../agents/agent.ts";
import type { Fault, RuleInfo } from "../agents/diagnosis.ts";
import { titlesOf } from "../agents/profile.ts";
import type { Conversion, Message } from "../model/message.ts";
import type { Scope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { Skip } from "../planning/outcome.ts";
import { findDrift } from "../sync/drift.ts";
import { awaitsFirstSync } from "../sync/first-sync.ts";
import { liftingOf } from "../sync/lifting.ts";
import type { SyncOptions } from "../sync/plan.ts";
import { areUncloned } from "../sync/uncloned-files.ts";
import type { Widening } from "../sync/widening.ts";
import { isManaged } from "../workspace/managed.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { entryFinding, type Finding } from "./finding.ts";
import { fileInTheWay } from "./rules/files.ts";
import type { View } from "./view.ts";

export const DRIFT: RuleInfo = {
  id: "drift",
  severity: "warning",
  summary:
    "The agents' copies of a server differ. Information if an agent has no servers in that scope yet, or lacks a file that git ignores.",
};

/** The skips that have a finding of their own. */
const TOLD_OTHERWISE = ["literal-secret", "widening"];

/** An agent that lacks a server loses nothing by a skip. One that has it goes on with another than the rest. */
function faultOfSkip(
  workspace: Workspace,
  { scope, name, reason }: Skip,
  agent: Agent,
  conversions: readonly Conversion[],
): Fault {
  const conversion = conversions.find((each) => each.scope === scope && each.names.includes(name));
  const hasEntry = !!workspace.entry(agent, scope, name);
  return {
    severity: hasEntry ? "warning" : "info",
    message: "Sync skips it:",
    refusal: [reason, "."],
    effect: hasEntry ? `${agent.title} goes on with its entry as it is.` : `${agent.title} is left out.`,
    hint: hasEntry
      ? "Remove the obstacle, or that entry."
      : ((conversion && { ...conversion, names: [name] }) ??
        "Remove the obstacle, or keep the server to some agents with `mcpctl pin`."),
  };
}

/** The agent stands in the effect, so that one cause is one item however many agents it holds for. */
function faultsOfWidening(workspace: Workspace, widening: Widening): [Agent, Fault][] {
  const { lifters = [], wayBack = [] } = liftingOf(workspace, widening) ?? {};
  const hint: Message = [{ step: "sync-widening", scope: widening.scope }, wayBack];
  return [
    ...lifters.map(({ agent, tools }): [Agent, Fault] => [
      agent,
      { message: `A sync would stop hiding ${tools}.`, effect: `${agent.title} has done so already.`, hint },
    ]),
    ...widening.affected.map(({ agent, reason }): [Agent, Fault] => [
      agent,
      { message: `A sync would ${reason}.`, effect: `${agent.title} waits for your yes.`, hint },
    ]),
  ];
}

export interface DriftOptions extends SyncOptions {
  /** The imports that get past these skips. Only the caller can ask `import`. */
  readonly findConversions?: (skipped: readonly Skip[]) => readonly Conversion[];
}

export function driftFindings(
  workspace: Workspace,
  views: readonly View[],
  options: DriftOptions,
): Finding[] {
  // Until the user asks for a sync of user scope, its differences are their own choice.
  const scope = awaitsFirstSync(workspace, options) ? "project" : options.scope;
  if (scope === "local" || (scope === "project" && !workspace.root)) return [];
  const { changes, conflicts, deletions, widenings, skipped } = findDrift(workspace, { ...options, scope });
  const conversions = options.findConversions?.(skipped) ?? [];
  const viewOf = (id: string): View | undefined => views.find(({ agent }) => agent.id === id);

  /** The finding stands at the entry of the agent in question or, where it has none, at another's. */
  const at = ({ name, scope }: { name: string; scope: Scope }, id: string, fault: Fault): Finding[] => {
    const holders = views.flatMap((view) => {
      const entry = workspace.entry(view.agent, scope, name);
      return entry && isManaged(workspace, entry, options) ? [{ view, entry }] : [];
    });
    const holder = holders.find(({ view }) => view.agent.id === id) ?? holders[0];
    // An invalid copy is the cause, and has its own finding.
    if (!holder || holders.some(({ entry }) => entry.state === "invalid")) return [];
    return [entryFinding(DRIFT, holder.view, holder.entry, fault)];
  };

  return [
    ...changes.flatMap((change) => {
      const agent = viewOf(change.agent)?.agent;
      // A sync that cannot write is no advice, and the obstacle has its own finding.
      if (!agent || fileInTheWay(workspace.table(agent, change.scope))) return [];
      const isUnused = Object.keys(workspace.table(agent, change.scope).servers).length === 0;
      const files = change.edits.map(({ file }) => file);
      return at(change, change.agent, {
        severity: isUnused || areUncloned(workspace, files) ? "info" : "warning",
        message: "Not the same in every agent.",
        effect: `${agent.title} ${change.action === "add" ? "has no copy" : "has an older copy"}.`,
        hint: "Run `mcpctl sync`, or keep a server to some agents with `mcpctl pin`.",
      });
    }),
    ...conflicts.flatMap((conflict) =>
      conflict.versions
        .filter(({ agent, entry }) => entry && viewOf(agent))
        .flatMap(({ agent }) =>
          at(conflict, agent, {
            message: `The agents disagree on ${listOf(conflict.fields)}.`,
            hint: conflict.hint,
          }),
        ),
    ),
    ...deletions.flatMap((deletion) =>
      deletion.heldBy.flatMap(({ id }) =>
        at(deletion, id, {
          message: `It was deleted from ${titlesOf(deletion.deletedFrom)} only.`,
          hint: { step: "settle-deletion" },
        }),
      ),
    ),
    ...widenings.flatMap((widening) =>
      faultsOfWidening(workspace, widening)
        .filter(([agent]) => viewOf(agent.id))
        .flatMap(([agent, fault]) => at(widening, agent.id, fault)),
    ),
    ...skipped
      .filter(({ isExpected, agent, code }) => !isExpected && viewOf(agent) && !TOLD_OTHERWISE.includes(code))
      .flatMap((skip) =>
        at(skip, skip.agent, faultOfSkip(workspace, skip, (viewOf(skip.agent) as View).agent, conversions)),
      ),
  ];
}
