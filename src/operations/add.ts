import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { assertUsableName } from "../agents/names.ts";
import { titlesOf } from "../agents/profile.ts";
import { MAX_SERVERS } from "../formats/limits.ts";
import { UserError } from "../model/errors.ts";
import { append } from "../model/groups.ts";
import type { Server } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { Draft } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import { keepToOwner } from "../planning/new-readers.ts";
import type { Outcome } from "../planning/outcome.ts";
import { agentOnlyRefusal } from "../planning/restrictions.ts";
import {
  hidesMore,
  noteOnRulesToSync,
  noteStandingRules,
  withRulesHeldBy,
  withStandingRules,
} from "../planning/standing-rules.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Addition, type AddOptions, isRefused, type RefusedAddition } from "./addition.ts";
import { clashOf, conflictHint, copiesElsewhere, filterToPassOn, keepingFilterOf } from "./clash.ts";
import { differences } from "./differences.ts";
import { defaultScope, receiversOf } from "./receivers.ts";
import {
  combinedFilter,
  keepingFilter,
  namesakesOf,
  noteApprovals,
  noteDroppedSettings,
  noteKeptFilter,
  replacing,
} from "./replace.ts";

function explain(draft: Draft, { name, original, autoApprove }: Addition, written: readonly Agent[]): void {
  if (original?.agentOnlyReason) {
    if (written.length > 0)
      draft.notes.add(`${name} goes to ${original.agent.title} only, because ${original.agentOnlyReason}.`);
  } else if (original && written.some((agent) => agent !== original.agent)) {
    const keys = listOf(original.settings.map(({ path }) => path.join(".")));
    const fate = written.includes(original.agent) ? "kept there" : "left out";
    draft.notes.add(`${name}: only ${original.agent.title} knows ${keys} (${fate}).`);
  }
  const unapproved = written.filter(({ dialect }) => autoApprove && dialect.lacksApproval);
  if (unapproved.length > 0)
    draft.notes.add(
      `An entry cannot approve tools in ${titlesOf(unapproved)}, so the agent's own settings decide whether it asks.`,
    );
}

function refuse(draft: Draft, { name, ...refusal }: RefusedAddition, options: AddOptions): void {
  for (const agent of receiversOf(draft.workspace, name, options)) {
    draft.skip({ agent, scope: defaultScope(options), name }, refusal);
  }
}

export function addServer(draft: Draft, addition: Addition, options: AddOptions): void {
  const { workspace } = draft;
  const { name, serverFor, original, autoApprove, description } = addition;
  const scope = defaultScope(options);
  const offered = receiversOf(workspace, name, options);
  // This throws for an agent that lacks the scope.
  for (const agent of offered) workspace.table(agent, scope);
  const agents = offered.filter((agent) => !original?.agentOnlyReason || agent === original.agent);
  if (agents.length === 0) {
    const refusal = original?.agentOnlyReason && agentOnlyRefusal(original.agent, original.agentOnlyReason);
    if (refusal) refuse(draft, { name, ...refusal }, options);
    return;
  }
  assertUsableName(name, agents);
  for (const note of addition.notes ?? []) draft.notes.add(note);

  const { existing, fields, standing } = clashOf(workspace, addition, { ...options, agents, scope });
  if (fields.length > 0 && !options.force && !existing.every((entry) => addition.update?.(entry))) {
    const versions = existing.map((entry) => ({ agent: entry.agent.id, entry }));
    const hint = conflictHint(name, fields, existing);
    draft.conflicts.push({ name, scope, fields, versions, proposed: serverFor(agents[0] as Agent), hint });
    return;
  }

  const namesakes = options.force ? namesakesOf(workspace, name, scope, existing) : [];
  const isReplacing = namesakes.length > 0;
  const copies = [...existing, ...copiesElsewhere(workspace, addition, scope, agents)];
  const oldFilter = isReplacing ? combinedFilter(namesakes) : filterToPassOn(copies, addition, standing);
  const written = agents.filter((agent) => {
    const old = existing.find((entry) => entry.agent === agent);
    const isNew = fields.length > 0 || !old;
    const basedOn = isNew && agent === original?.agent ? original : undefined;
    const updated = old && addition.update?.(old);
    const target = { agent, scope, name };
    const given = serverFor(agent);
    const kept = old && !isReplacing ? keepingFilterOf(old, given) : keepingFilter(given, oldFilter);
    const server =
      updated ??
      (isNew
        ? withStandingRules(workspace, kept, standing, target, agents)
        : withRulesHeldBy(old, kept, standing));
    // Such an entry counts as written. To write it again would give one agent's rule to its table's other readers.
    const isBlockedByRule = !isNew && !isReplacing && server.excludeTools.includes("*");
    if (isBlockedByRule) return true;
    const isSame = !!old && differences(old, server).length === 0;
    return draft.put(target, server, {
      autoApprove,
      description,
      refresh: autoApprove || description !== undefined || !!basedOn,
      replace: !updated,
      isUsersOwn: !options.isUnseen,
      ...(isReplacing && replacing(old, isSame, !!autoApprove)),
      ...(basedOn && { basedOn }),
    });
  });
  const given = serverFor(agents[0] as Agent);
  if (isReplacing) {
    const kept = keepingFilter(given, oldFilter);
    noteKeptFilter(draft, name, given, kept);
    noteStandingRules(draft, name, kept, standing);
    const replaced = existing.filter(({ agent }) => written.includes(agent));
    noteDroppedSettings(draft, name, replaced);
    if (!autoApprove) noteApprovals(draft, name, replaced);
  } else if (existing.length === agents.length) {
    // Claude holds a filter as rules, so nothing tells whether the rules or the filter came first.
    const held = existing.map((old) => withRulesHeldBy(old, keepingFilterOf(old, given), standing));
    if (held.every((server) => hidesMore(server, given)))
      noteKeptFilter(draft, name, given, held[0] as Server);
  } else if (written.length > 1 || copies.length > 0) {
    noteKeptFilter(draft, name, given, keepingFilter(given, oldFilter));
    noteStandingRules(draft, name, given, standing);
  }
  explain(draft, addition, written);
  const pinned = scope === "local" ? undefined : workspace.settings(scope).pinOf(name);
  if (pinned || (original?.agentOnlyReason && written.length > 0)) {
    draft.pin(
      scope,
      name,
      AGENTS.filter((agent) => pinned?.includes(agent) || written.includes(agent)),
    );
  }
}

/** The draft would find this out too, but only after it has planned every server. */
function assertRoom(workspace: Workspace, names: readonly string[], options: AddOptions): void {
  const namesByAgent = new Map<Agent, string[]>();
  for (const name of names)
    for (const agent of receiversOf(workspace, name, options)) append(namesByAgent, agent, name);
  for (const [agent, added] of namesByAgent) {
    const { servers, file } = workspace.table(agent, defaultScope(options));
    if (new Set([...Object.keys(servers), ...added]).size <= MAX_SERVERS) continue;
    const message = `nothing was written, because the file would pass the limit of ${MAX_SERVERS} servers`;
    throw new UserError("too-large", message, "Add fewer, or remove the ones you do not use.", {
      file: file.path,
    });
  }
}

export function planAdd(
  workspace: Workspace,
  items: readonly (Addition | RefusedAddition)[],
  options: AddOptions,
): Outcome {
  const names = items.filter((item) => !isRefused(item)).map(({ name }) => name);
  if (names.length > 1) assertRoom(workspace, names, options);
  const draft = new Draft(workspace, options);
  for (const secret of options.storedSecrets ?? []) draft.storedSecrets.add(secret);
  // A command that adds none of what it was given has not done its job.
  const addsSome = !items.every(isRefused);
  for (const item of items) {
    if (isRefused(item)) refuse(draft, { ...item, isExpected: item.isExpected && addsSome }, options);
    else addServer(draft, item, options);
  }
  for (const item of items) {
    const bound = !isRefused(item) && item.original?.agentOnlyReason ? item.original.agent : undefined;
    const written = bound && draft.changes.find(({ name }) => name === item.name);
    if (written) keepToOwner(draft, { agent: bound, scope: written.scope, name: item.name });
  }
  const outcome = finish(draft);
  const scope = defaultScope(options);
  const added = names.filter((name) => !draft.conflicts.some((conflict) => conflict.name === name));
  const notes = added.flatMap((name) => {
    const agents = receiversOf(draft.workspace, name, options);
    return noteOnRulesToSync(draft.workspace, name, scope, agents) ?? [];
  });
  // A preview shows the explanations in place of the notes.
  return {
    ...outcome,
    notes: [...notes, ...outcome.notes],
    explanations: [...notes, ...(outcome.explanations ?? [])],
  };
}
