import { type Command, InvalidArgumentError, Option } from "commander";
import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import type { Scope } from "../model/server.ts";
import { didYouMean } from "../model/slips.ts";
import type { Focus } from "../workspace/workspace.ts";

export const SCOPES: readonly Scope[] = ["project", "user", "local"];
const AGENT_IDS = AGENTS.map(({ id }) => id);
const HELP_COLUMNS = 80;

export interface CommonOptions {
  readonly json?: boolean;
}

export interface FocusOptions extends CommonOptions {
  readonly agent?: Agent[];
  readonly scope?: Scope;
}

export interface WriteOptions extends CommonOptions {
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

const TAKES_A_VALUE = ["-C", "--cwd", "-a", "--agent", "-s", "--scope"];

/** Common options may stand before the command's name, as in `mcpctl -C app list`. */
export function commandFirst(args: readonly string[]): string[] {
  const index = args.findIndex(
    (arg, at) => !arg.startsWith("-") && !TAKES_A_VALUE.includes(args[at - 1] ?? ""),
  );
  return index > 0 ? [args[index] as string, ...args.toSpliced(index, 1)] : [...args];
}

export function parseAgent(id: string): Agent {
  const agent = AGENTS.find((candidate) => candidate.id === id);
  if (agent) return agent;
  // VS Code's command, `code`, would pass for a slip for "codex".
  const meant = AGENTS.find(({ program }) => program === id.toLowerCase())?.id ?? id;
  throw new InvalidArgumentError(didYouMean(meant, AGENT_IDS) ?? `The agents are ${AGENT_IDS.join(", ")}.`);
}

/** For an option that may be repeated, or given once with commas. */
export function collectList(text: string, previous: readonly string[] = []): string[] {
  return [...previous, ...text.split(",").map((item) => item.trim())].filter(Boolean);
}

/** "all" stays a word until `settleAll` replaces it, before the command runs. */
function collectAgents(text: string, previous: readonly (Agent | "all")[] = []): (Agent | "all")[] {
  const named = text.split(",").map((id) => (id.trim() === "all" ? "all" : parseAgent(id.trim())));
  return [...AGENTS, "all" as const].filter((agent) => previous.includes(agent) || named.includes(agent));
}

export function focusOf({ agent, scope }: FocusOptions): Focus {
  return { agents: agent, scope };
}

export function withAgents(command: Command): Command {
  const description = "ids from `mcpctl agents`, or all; repeat or use commas";
  return command.option("-a, --agent <agents>", description, collectAgents);
}

export function withScope(command: Command, scopes: readonly Scope[]): Command {
  return command.addOption(new Option("-s, --scope <scope>", "where the server is kept").choices(scopes));
}

export function withFocus(command: Command): Command {
  return withScope(withAgents(command), SCOPES);
}

export function withWriting(command: Command): Command {
  return command.option("--dry-run", "print a diff and change nothing").option("-y, --yes", "do not ask");
}

/** The options behind `WritePolicy`. */
export function withPolicy(command: Command): Command {
  return command
    .option("--allow-secrets", "write literal secrets into project files")
    .option("--native-only", "skip an agent that would need the launcher");
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

/** Paragraphs of the help on what the options do not show. They are wrapped only when the help is printed. */
export function withNotes(command: Command, ...paragraphs: string[]): Command {
  return command.addHelpText("after", () =>
    paragraphs.map((paragraph) => `\n${command.createHelp().boxWrap(paragraph, HELP_COLUMNS)}`).join("\n"),
  );
}
