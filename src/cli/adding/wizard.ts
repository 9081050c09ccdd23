import { checkbox, input, select } from "@inquirer/prompts";
import { AGENTS } from "../../agents/index.ts";
import { nameProblem } from "../../agents/names.ts";
import { UserError } from "../../model/errors.ts";
import { isRestriction } from "../../model/fields.ts";
import { maskSecrets } from "../../model/secrets.ts";
import type { Scope } from "../../model/server.ts";
import { isRefused } from "../../operations/addition.ts";
import { clashOf } from "../../operations/clash.ts";
import { defaultScope } from "../../operations/receivers.ts";
import { isUnnamed, parsePasted, readServers } from "../../operations/snippet/index.ts";
import { readLink } from "../../operations/snippet/link.ts";
import { suggestedName } from "../../operations/suggested-name.ts";
import { shortName } from "../../registry/name.ts";
import { DEFAULT_AGENTS } from "../../workspace/selection.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { focusOf } from "../options.ts";
import { words } from "../output/advice.ts";
import { printable } from "../output/terminal.ts";
import { askForLines, confirm, PROMPT_CONTEXT } from "../prompts/ask.ts";
import { Typing } from "../prompts/typing.ts";
import type { Session } from "../session.ts";
import { wordsOfLine } from "./agent-line.ts";
import { PASTE_ORIGIN } from "./pasting.ts";
import { ADD_USAGE, serverFromFlags } from "./server-flags.ts";
import { type Source, withRunner } from "./source.ts";
import { type Answers, answersOfPaste, type Options } from "./wizard-answers.ts";

const KINDS = [
  { value: "bridge", name: "The Gemini bridge", description: "Lets your other agents ask Gemini" },
  { value: "command", name: "A command", description: "A local server, such as: npx -y some-server" },
  { value: "url", name: "A URL", description: "A remote server, over HTTP or SSE" },
  {
    value: "snippet",
    name: "Something to paste",
    description: "From a README: JSON, TOML, an install link or a `claude mcp add` line",
  },
  { value: "registry", name: "A server to search for", description: "Asks the MCP Registry, online" },
] as const;

const SCOPES: readonly { value: Scope; name: string }[] = [
  { value: "project", name: "This project, for everyone who works on it" },
  { value: "user", name: "All my projects" },
  { value: "local", name: "This project, for me only (Claude Code)" },
];

type Check = (text: string) => unknown;

/** True if `check` accepts the answer, or else what is wrong with it. */
function verdict(text: string, check: Check): string | true {
  try {
    check(text);
    return true;
  } catch (error) {
    const { message, hint } = error as UserError;
    // The command line's syntax is no help to someone who answers questions.
    return printable(hint && hint !== ADD_USAGE ? words([message, ".", hint]) : message);
  }
}

/** Leaves the answer on the screen with its secrets masked. */
function transformer(text: string, { isFinal }: { isFinal: boolean }): string {
  return isFinal ? maskSecrets(text) : text;
}

/** Asks until `check` accepts the answer. */
async function ask(message: string, check: Check, suggestion?: string): Promise<string> {
  const validate = (text: string): string | true => verdict(text.trim(), check);
  return (await input({ message, validate, transformer, default: suggestion }, PROMPT_CONTEXT)).trim();
}

/** As `ask`, for an answer that may be pasted over several lines. */
async function askForPaste(message: string, check: Check): Promise<string> {
  const typing = new Typing();
  let answer = "";
  const validate = async (firstLine: string): Promise<string | true> => {
    answer = `${firstLine}\n${await typing.furtherLines()}`.trim();
    return verdict(answer, check);
  };
  await input({ message, validate, transformer }, PROMPT_CONTEXT).finally(() => typing.stop());
  return answer;
}

async function askForMany(message: string, check: Check): Promise<string[]> {
  const answer = await ask(`${message}, or Enter to go on:`, (text) => text && check(text));
  return answer ? [answer, ...(await askForMany(message, check))] : [];
}

function askForName(suggestion?: string): Promise<string> {
  const check = (name: string): void => {
    const problem = nameProblem(name, DEFAULT_AGENTS);
    if (problem) throw new UserError("usage", problem);
  };
  return ask("Name:", check, suggestion);
}

/** Asks for whichever of scope and agents the command line left open. */
async function askWhere<O extends Options>({ host }: Session, options: O): Promise<O> {
  const workspace = new Workspace(host);
  const scopes = SCOPES.filter(
    ({ value }) =>
      (workspace.root || value === "user") &&
      (options.agent ?? []).every((agent) => agent.scopes.includes(value)),
  );
  const scope =
    options.scope ??
    (scopes.length > 1
      ? await select({ message: "Where?", choices: scopes }, PROMPT_CONTEXT)
      : (scopes[0]?.value ?? defaultScope({})));
  const choices = AGENTS.filter(
    (agent) => agent.scopes.includes(scope) && (DEFAULT_AGENTS.includes(agent) || agent.isInstalled(host)),
  ).map((agent) => ({
    value: agent,
    name: agent.title,
    checked: workspace.selection.receivers(scope).includes(agent),
  }));
  const agent =
    options.agent ??
    (choices.length > 1
      ? await checkbox({ message: "For which agents?", choices, required: true }, PROMPT_CONTEXT)
      : undefined);
  return { ...options, scope, agent };
}

/** Throws for answers that `add` would refuse, so that the question can be asked again. */
function assertUsable({ source, options }: Answers): void {
  if (source.kind === "server") serverFromFlags(source.target, options);
  if (source.kind === "link") readLink(source.link, {});
  if (source.kind === "snippet") isUnnamed(parsePasted(PASTE_ORIGIN, source.snippet));
}

/** Asks for a command or a URL. A link or an agent's line answers either question, and those that follow it. */
async function askForServer({ host }: Session, kind: "command" | "url", flags: Options): Promise<Answers> {
  const targetOf = (text: string): readonly string[] =>
    kind === "url" ? [] : withRunner(wordsOfLine(text, host.platform));
  const typed = (text: string): Answers => ({
    source: { kind: "server", target: targetOf(text) },
    options: kind === "url" ? { ...flags, url: text } : flags,
  });
  const text = await askForPaste(kind === "url" ? "URL:" : "Command:", (given) =>
    assertUsable(answersOfPaste(given, flags) ?? typed(given)),
  );
  const pasted = answersOfPaste(text, flags);
  if (pasted) return pasted;

  const { source, options } = typed(text);
  const isRemote = serverFromFlags(targetOf(text), options).transport !== "stdio";
  const [flag, question] = isRemote
    ? (["header", "Header (Name: value)"] as const)
    : (["env", "Variable (KEY=value)"] as const);
  const values = await askForMany(question, (value) =>
    assertUsable({ source, options: { ...options, [flag]: [value] } }),
  );
  return { source, options: { ...options, [flag]: [...(flags[flag] ?? []), ...values] } };
}

async function askWhat(session: Session, flags: Options): Promise<Answers> {
  const kind = await select({ message: "What do you want to add?", choices: KINDS }, PROMPT_CONTEXT);
  if (kind === "bridge") return { source: { kind }, options: flags };
  if (kind === "registry") {
    const { source, via } = await (await import("./registry-wizard.ts")).pickRecord(session);
    const name = flags.name ?? (await askForName(shortName(source.name)));
    return { source, options: { ...flags, via, name } };
  }
  if (kind !== "snippet") return askForServer(session, kind, flags);
  const snippet = await askForLines("Paste it");
  return answersOfPaste(snippet, flags) ?? { source: { kind, snippet }, options: flags };
}

async function withName({ source, options }: Answers): Promise<Source> {
  if (source.kind === "server" && source.name === undefined)
    return { ...source, name: await askForName(suggestedName(serverFromFlags(source.target, options))) };
  if (source.kind !== "snippet" || source.name !== undefined) return source;
  const document = parsePasted(PASTE_ORIGIN, source.snippet);
  if (!isUnnamed(document)) return source;
  const [entry] = readServers(document, { name: PASTE_ORIGIN });
  const server = entry && !isRefused(entry) ? entry.server : undefined;
  return { ...source, name: await askForName(server && suggestedName(server)) };
}

/** A conflict would end the wizard, and all the answers would have to be given again. */
async function withFreeName(session: Session, { source, options }: Answers): Promise<Answers> {
  if (source.kind !== "server" || source.name === undefined || options.force) return { source, options };
  const { name } = source;
  const server = serverFromFlags(source.target, options);
  const addition = { name, serverFor: () => server };
  const { fields } = clashOf(new Workspace(session.host), addition, focusOf(options));
  if (fields.length === 0) return { source, options };
  const clash = fields.every(isRestriction)
    ? `${name} is there with another tool filter.`
    : `A different server is named ${name}.`;
  if (await confirm(`${clash} Replace it?`)) return { source, options: { ...options, force: true } };
  return withFreeName(session, { source: { ...source, name: await askForName() }, options });
}

export async function runWizard(session: Session, flags: Options): Promise<Answers> {
  const answers = await askWhat(session, flags);
  assertUsable(answers);
  const source = await withName(answers);
  return withFreeName(session, { source, options: await askWhere(session, answers.options) });
}
