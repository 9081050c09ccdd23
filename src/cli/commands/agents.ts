import { type Command, Option } from "commander";
import type { Agent } from "../../agents/agent.ts";
import { AGENTS } from "../../agents/index.ts";
import { titlesOf } from "../../agents/profile.ts";
import type { SyncedScope } from "../../model/server.ts";
import {
  type AddAgentsOptions,
  type AgentSummary,
  draftAddAgents,
  needsFirstSyncAnswer,
  planAddAgents,
  planRemoveAgents,
  summarizeAgents,
} from "../../operations/agents.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut, mayAsk } from "../carry-out.ts";
import {
  type CommonOptions,
  collectList,
  parseAgent,
  type WriteOptions,
  withExamples,
  withPolicy,
  withWriting,
} from "../options.ts";
import { alignColumns } from "../output/columns.ts";
import { errorJson } from "../output/error.ts";
import { type Line, type Span, styled, unstyled } from "../output/line.ts";
import type { Session } from "../session.ts";
import {
  type SyncAnswers,
  syncOptionsOf,
  withConversions,
  withFirstSyncNotes,
  withheldJson,
  withSyncAnswers,
} from "../syncing.ts";

interface ScopeOption {
  readonly scope: SyncedScope;
}

const yesOrNo = (answer: boolean): Span => (answer ? styled("green", "yes") : styled("dim", "no"));

/** A row for each scope. Only an agent's first row names it. */
function rowsOf(session: Session, { agent, isInstalled, scopes }: AgentSummary): Line[] {
  const named = [styled("bold", agent.id), yesOrNo(isInstalled)];
  if (scopes.length === 0) return [named];
  return scopes.map(({ scope, isSelected, servers, files }, index) => [
    ...(index === 0 ? named : ["", ""]),
    scope,
    yesOrNo(isSelected),
    servers === undefined ? styled("yellow", "?") : `${servers}`,
    files.map((file) => session.shorten(file)).join(", "),
  ]);
}

/** A clipped path is of no use, so one that does not fit goes below its row, as far to the right as it can. */
function withinWidth(row: Line, columns: number): Line[] {
  const textOf = (line: Line): string => unstyled(line).trimEnd();
  if (textOf(row).length <= columns) return [row];
  // An aligned cell is two spans: its text and its padding.
  const files = textOf(row.slice(-2));
  return [row.slice(0, -2), [`  ${files}`.padStart(columns)]];
}

function agentJson({ agent, isInstalled, scopes }: AgentSummary): object {
  return {
    id: agent.id,
    title: agent.title,
    installed: isInstalled,
    scopes: scopes.map(({ scope, isSelected, files, servers, error }) => ({
      scope,
      selected: isSelected,
      files,
      servers: servers ?? null,
      error: error && errorJson(error),
    })),
  };
}

async function list(session: Session, options: CommonOptions): Promise<void> {
  const { terminal } = session;
  const workspace = new Workspace(session.host);
  const summaries = summarizeAgents(workspace);
  const errors = summaries.flatMap(({ scopes }) => scopes.flatMap(({ error }) => error ?? []));
  for (const error of new Set(errors)) session.report(error, "warning");
  terminal.warn(workspace.selection.notesOnUnknownAgents().map((note) => [note]));
  if (options.json) return terminal.json({ agents: summaries.map(agentJson) });
  const titles = ["AGENT", "INSTALLED", "SCOPE", "SELECTED", "SERVERS", "FILE"];
  const rows = summaries.flatMap((summary) => rowsOf(session, summary));
  const table = await alignColumns([titles.map((title) => styled("dim", title)), ...rows]);
  terminal.print(table.flatMap((row) => withinWidth(row, terminal.clipsAt)));
}

/** Asks a sync's questions about the files as they will be with the agents selected. */
async function withAnswers(
  session: Session,
  agents: readonly Agent[],
  options: SyncAnswers,
  given: AddAgentsOptions,
): Promise<AddAgentsOptions> {
  const { askAboutDrift, withFirstSyncAnswered } = await import("../prompts/sync-questions.ts");
  const { offerStoreBeforeSync } = await import("../prompts/mangled-values.ts");
  const { scope } = given;
  const { workspace } = draftAddAgents(new Workspace(session.host), agents, given);
  const started = needsFirstSyncAnswer(workspace, given)
    ? { ...(await withFirstSyncAnswered(session, { ...given, scope: undefined }, workspace)), scope }
    : given;
  if (needsFirstSyncAnswer(workspace, started)) return started;
  const answered = { ...(await askAboutDrift(session, started, workspace)), scope };
  await offerStoreBeforeSync(session, options, (current) => planAddAgents(current, agents, answered).skipped);
  return answered;
}

/** What the history calls the command. */
function titleOf(verb: string, agents: readonly Agent[], scope: SyncedScope): string {
  const ids = agents.map(({ id }) => id).join(" ");
  return `agents ${verb} ${ids}${scope === "user" ? " --scope user" : ""}`;
}

function subjectOf(agents: readonly Agent[]): string {
  return `${titlesOf(agents)} ${agents.length === 1 ? "is" : "are"}`;
}

async function add(session: Session, agents: Agent[], options: SyncAnswers & ScopeOption): Promise<void> {
  const { scope } = options;
  const given = { ...syncOptionsOf(options), scope };
  const asks = mayAsk(session, options);
  const answered = asks ? await withAnswers(session, agents, options, given) : given;
  await carryOut(session, options, {
    title: titleOf("add", agents, scope),
    plan: (workspace) =>
      withConversions(workspace, withFirstSyncNotes(planAddAgents(workspace, agents, answered), asks)),
    details: withheldJson,
    whenIdle: `${subjectOf(agents)} already selected in ${scope} scope, and in sync.`,
  });
}

async function remove(session: Session, agents: Agent[], options: WriteOptions & ScopeOption): Promise<void> {
  const { scope } = options;
  await carryOut(session, options, {
    title: titleOf("remove", agents, scope),
    plan: (workspace) => planRemoveAgents(workspace, agents, scope),
    whenIdle: `${subjectOf(agents)} not selected in ${scope} scope.`,
  });
}

function collectIds(text: string, previous: readonly Agent[] = []): Agent[] {
  const named = collectList(text).map(parseAgent);
  return AGENTS.filter((agent) => previous.includes(agent) || named.includes(agent));
}

function withSelection(command: Command): Command {
  const scope = new Option("-s, --scope <scope>", "whose selection").choices(["project", "user"]);
  return command
    .argument("<ids...>", "as `mcpctl agents` shows them", collectIds)
    .addOption(scope.default("project"));
}

export function define(command: Command, session: Session): void {
  command.description("show the known agents, and choose those to keep in sync");
  command
    .command("list", { isDefault: true })
    .description("show every agent, its files and its number of servers")
    .action((options: CommonOptions) => list(session, options));
  withSyncAnswers(withWriting(withPolicy(withSelection(command.command("add")))))
    .description("select agents, and sync")
    .action((agents: Agent[], options: SyncAnswers & ScopeOption) => add(session, agents, options));
  withWriting(withSelection(command.command("remove")))
    .description("stop syncing agents, and leave their files as they are")
    .action((agents: Agent[], options: WriteOptions & ScopeOption) => remove(session, agents, options));
  withExamples(
    command,
    "mcpctl agents",
    "mcpctl agents add cursor kiro",
    "mcpctl agents add claude-desktop --scope user",
    "mcpctl agents remove codex",
  );
}
