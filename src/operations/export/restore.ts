import type { Agent } from "../../agents/agent.ts";
import { isOff } from "../../agents/entry.ts";
import { AGENTS } from "../../agents/index.ts";
import { nameProblem } from "../../agents/names.ts";
import { groupBy } from "../../model/groups.ts";
import { NO_FILTER, narrowed, type Scope, type Server, type SyncedScope } from "../../model/server.ts";
import { listOf } from "../../model/words.ts";
import { Draft } from "../../planning/draft.ts";
import { abandon, finish } from "../../planning/finish.ts";
import { joinGroup } from "../../planning/groups.ts";
import type { Outcome } from "../../planning/outcome.ts";
import { switchEntry } from "../../planning/switch-entry.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { addServer } from "../add.ts";
import type { AddOptions } from "../addition.ts";
import { draftAddAgents, recordSelection } from "../agents.ts";
import { relocated } from "../relocate.ts";
import { type ExportDocument, type ExportedServer, fromExported, toExported } from "./document.ts";
import { localized } from "./paths.ts";

export interface RestoreOptions extends AddOptions {
  readonly scope: Scope;
  readonly trust?: boolean;
  /** The servers to take. Without them it is the whole set-up, with its selection. */
  readonly names?: readonly string[];
}

/** All that an export has of one name. */
type Forms = readonly [ExportedServer, ...ExportedServer[]];

function agentsNamed(ids: readonly string[], scope: Scope): Agent[] {
  return AGENTS.filter(({ id, scopes }) => ids.includes(id) && scopes.includes(scope));
}

/** A scope that is not in use yet takes the export's selection. One that is keeps its own agents too. */
function draftSelection(
  workspace: Workspace,
  agents: readonly Agent[],
  scope: SyncedScope,
  options: AddOptions,
): Draft {
  const settings = workspace.settings(scope);
  const current = workspace.selection.receivers(scope);
  if (settings.agents || workspace.names({ agents: current, scope }).length > 0)
    return draftAddAgents(workspace, agents, { ...options, scope });
  const draft = new Draft(workspace, options);
  recordSelection(draft, scope, "select", agents, settings.select(current, agents));
  draft.advance();
  return draft;
}

/** For agents that the other machine did not have. It is as restricted as any of the forms. */
function copyFor(newcomers: readonly Agent[], forms: Forms): ExportedServer {
  const agents = newcomers.map(({ id }) => id);
  const filter = forms.map(fromExported).reduce(narrowed, NO_FILTER);
  const off = forms.some((form) => form.off?.length) ? agents : [];
  return toExported({ ...fromExported(forms[0]), ...filter }, { name: forms[0].name, agents, off });
}

class Restoration {
  /** The agents that get a server which no pin narrows. */
  private readonly receivers: readonly Agent[];
  private readonly toTurnOff: { agent: Agent; name: string }[] = [];

  constructor(
    private readonly draft: Draft,
    private readonly document: ExportDocument,
    private readonly options: RestoreOptions,
  ) {
    const { selection } = draft.workspace;
    // A new machine often has its agents installed later.
    const expected = selection.selected(options.scope).filter(({ id }) => document.agents.includes(id));
    this.receivers = AGENTS.filter((agent) =>
      [...expected, ...selection.receivers(options.scope)].includes(agent),
    );
  }

  add(forms: Forms): void {
    const { draft, document, options } = this;
    const { scope } = options;
    const [{ name }] = forms;
    const pin = Object.hasOwn(document.pins, name)
      ? agentsNamed(document.pins[name] ?? [], scope)
      : undefined;
    const holders = agentsNamed(
      forms.flatMap(({ agents }) => agents),
      scope,
    );
    const ownPin = scope === "local" ? undefined : draft.workspace.settings(scope).pinOf(name);
    const wanted = options.agents ?? ownPin ?? pin ?? this.receivers;
    const isNew = (agent: Agent): boolean => !!options.agents || !document.agents.includes(agent.id);
    const newcomers = wanted.filter((agent) => !holders.includes(agent) && isNew(agent));
    const conflicts = draft.conflicts.length;
    for (const form of [...forms, copyFor(newcomers, forms)]) {
      const agents = wanted.filter(({ id }) => form.agents.includes(id));
      if (draft.conflicts.length === conflicts) this.addForm(form, agents);
    }
    if (pin?.length && !ownPin && !options.agents && draft.conflicts.length === conflicts)
      draft.pin(scope, name, pin);
  }

  /** False if a server that must be off would be on. */
  turnOff(): boolean {
    const { draft, options } = this;
    draft.advance();
    return this.toTurnOff.every(({ agent, name }) => {
      const entry = draft.workspace.entry(agent, options.scope, name);
      return !entry || isOff(entry) || switchEntry(draft, entry, false);
    });
  }

  /** A project's relative paths would lead nowhere from user scope. */
  private placed(server: Server): Server {
    const { workspace } = this.draft;
    if (this.document.scope !== "project" || !workspace.root) return server;
    return relocated(workspace, server, { from: workspace.root, to: this.options.scope, isTentative: true });
  }

  private addForm(form: ExportedServer, wanted: readonly Agent[]): void {
    const { draft, options } = this;
    const { name, off = [] } = form;
    const { scope } = options;
    const agents = wanted.filter((agent) => {
      const problem = nameProblem(name, [agent]);
      if (problem) return draft.skip({ agent, scope, name }, { code: "invalid-name", reason: problem });
      if (!off.includes(agent.id) || draft.workspace.configuration(agent).switching) return true;
      const reason = `it is off in the export, and ${agent.title} keeps no switch in its file`;
      return draft.skip({ agent, scope, name }, { code: "turned-off", reason, isExpected: true });
    });
    if (agents.length === 0) return;
    const server = this.placed(localized(draft.workspace, fromExported(form), scope, agents));
    const conflicts = draft.conflicts.length;
    addServer(
      draft,
      { name, server, serverFor: () => server, autoApprove: options.trust },
      { ...options, agents },
    );
    if (draft.conflicts.length > conflicts) return;
    for (const agent of agents) if (off.includes(agent.id)) this.toTurnOff.push({ agent, name });
    if (server.transport !== "stdio" && server.sharedLogin)
      draft.notes.add(`Logins are not exported: run \`mcpctl login ${name}\`.`);
  }
}

/** Brings an exported set-up to this machine, as one plan. It turns nothing on, and removes nothing. */
export function planRestore(
  workspace: Workspace,
  document: ExportDocument,
  options: RestoreOptions,
): Outcome {
  const { scope, names } = options;
  const selected = agentsNamed(document.agents, scope);
  const selects = document.selected && selected.length > 0 && !names && !options.agents && scope !== "local";
  const draft = selects ? draftSelection(workspace, selected, scope, options) : new Draft(workspace, options);
  const isTaken = (name: string): boolean => names?.includes(name) ?? true;

  const restoration = new Restoration(draft, document, options);
  for (const forms of groupBy(document.servers, ({ name }) => name))
    if (isTaken(forms[0].name)) restoration.add(forms);
  if (!restoration.turnOff()) return abandon(draft);
  if (scope !== "local") {
    for (const [name, members] of Object.entries(document.groups))
      joinGroup(draft, { name, scope }, members.filter(isTaken));
  }
  const ids = [...document.agents, ...document.servers.flatMap(({ agents }) => agents)];
  const unknown = ids.filter((id) => !AGENTS.some((agent) => agent.id === id));
  if (unknown.length > 0)
    draft.notes.add(`This version of mcpctl does not know ${listOf(unknown)}, and passes over it.`);
  return finish(draft);
}
