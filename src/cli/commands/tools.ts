import { type Command, Option } from "commander";
import { UserError } from "../../model/errors.ts";
import type { FilterChange, ToolChoice, ToolList } from "../../operations/tools.ts";
import type { WritePolicy } from "../../planning/draft.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut } from "../carry-out.ts";
import { probing } from "../doctor/probing.ts";
import { costLines } from "../doctor/tool-costs.ts";
import { toolListJson, toolListLines } from "../doctor/tool-list.ts";
import { schemaLines } from "../doctor/tool-schemas.ts";
import {
  collectList,
  type FocusOptions,
  focusOf,
  type WriteOptions,
  withExamples,
  withFocus,
  withNotes,
  withWriting,
} from "../options.ts";
import { reportBrokenFiles } from "../output/entries.ts";
import { errorJson, errorsJson } from "../output/error.ts";
import { unselectedLines } from "../output/unselected.ts";
import { EXIT, type Session } from "../session.ts";

interface Options extends FocusOptions, WriteOptions, WritePolicy, FilterChange {
  readonly pick?: boolean;
  readonly schema?: boolean;
}

const FILTER_OPTIONS = ["include", "exclude", "reset", "pick"] as const;

function reportFailure(session: Session, error: UserError, { json }: Options): void {
  session.report(error);
  if (json) session.terminal.json({ error: errorJson(error) });
  session.exitWith(EXIT.attention);
}

/** The user's choice from a checklist, and what it saves. */
async function pick(
  { terminal }: Session,
  { tools }: ToolList,
): Promise<{ choice: ToolChoice; note: string }> {
  const { pickTools, tokensOfAll } = await import("../prompts/tool-checklist.ts");
  const chosen = await pickTools(tools, terminal.columns);
  const before = tokensOfAll(tools.filter(({ filteredIn }) => filteredIn.length === 0));
  const after = tokensOfAll(chosen);
  const effect = after > before ? `adds about ${after - before}` : `saves about ${before - after}`;
  return {
    choice: { all: tools.map(({ name }) => name), chosen: chosen.map(({ name }) => name) },
    note: `This ${effect} tokens: ${after} in place of ${before}.`,
  };
}

/** One tool with its parameters. */
async function showTool(session: Session, name: string, tool: string, options: Options): Promise<void> {
  const { terminal, host } = session;
  const option = FILTER_OPTIONS.find((key) => options[key]);
  if (option)
    throw new UserError("usage", `too many arguments for --${option}`, "Put commas between tools' names.");
  const { listTools } = await import("../../operations/tools.ts");
  const trialOptions = { ...probing(session, options), withSchemas: true };
  const listed = await listTools(new Workspace(host), name, focusOf(options), trialOptions);
  if (listed instanceof UserError) return reportFailure(session, listed, options);
  const found = listed.tools.find((candidate) => candidate.name === tool);
  if (!found) throw (await import("../../operations/tools-source.ts")).noSuchTool(name, tool, listed.tools);
  if (options.json) terminal.json({ name, tool: found });
  else terminal.print(schemaLines(terminal, [found]).slice(0, -1));
}

async function costs(session: Session, options: Options): Promise<void> {
  const { terminal, host } = session;
  const option = [...FILTER_OPTIONS, "schema" as const].find((key) => options[key]);
  if (option)
    throw new UserError("usage", `--${option} needs a server's name`, "`mcpctl list` shows every server.");
  const { listCosts } = await import("../../operations/tools-costs.ts");
  const workspace = new Workspace(host);
  const found = await listCosts(workspace, focusOf(options), probing(session, options));
  const errors = reportBrokenFiles(session, workspace, options.agent ?? workspace.selection.inView());
  if (options.json) terminal.json({ ...found, errors: errorsJson(errors) });
  else terminal.print(await costLines(terminal, found));
  if (found.uncounted.length > 0) session.exitWith(EXIT.attention);
}

async function tools(session: Session, name: string, options: Options): Promise<void> {
  const { terminal, host } = session;
  const { include, exclude, reset } = options;
  if (options.pick && (!terminal.isInteractive || options.json))
    throw new UserError("usage", "--pick needs a terminal", "Use --include or --exclude.");
  if (include?.some((tool) => tool.includes("*")))
    throw new UserError("usage", "--include takes exact names", "Only --exclude takes patterns.");

  const { checkToolNames, listTools, planFilter } = await import("../../operations/tools.ts");
  const focus = focusOf(options);
  const list = (): Promise<ToolList | UserError> =>
    listTools(new Workspace(host), name, focus, {
      ...probing(session, options),
      withSchemas: options.schema,
    });
  const update = async (change: FilterChange | ToolChoice, note?: string): Promise<void> => {
    const outcome = await carryOut(session, options, {
      title: `tools ${name}`,
      plan: (workspace) => planFilter(workspace, name, { ...options, ...focus }, change),
    });
    if (note && outcome?.changes.length) terminal.print([[note]]);
  };

  if (include || exclude || reset) {
    const unchecked = await checkToolNames(name, options, list);
    if (unchecked) terminal.warn([[`The names are unchecked: ${unchecked.message}.`]]);
    return update({ include, exclude, reset });
  }
  const listed = await list();
  if (listed instanceof UserError) {
    reportFailure(session, listed, options);
  } else if (options.pick && listed.tools.length > 0) {
    const { choice, note } = await pick(session, listed);
    await update(choice, note);
  } else if (options.json) {
    terminal.json(toolListJson(name, listed));
  } else {
    terminal.print([
      ...(await toolListLines(session, listed, options.schema)),
      ...unselectedLines(terminal, new Workspace(host), listed.unselected),
    ]);
  }
}

export function define(command: Command, session: Session): void {
  withWriting(
    withFocus(command)
      .description("show what tools cost, list a server's, or filter them")
      .argument("[name]", "without it, the cost of every server")
      .argument("[tool]", "show this tool's description and parameters")
      .addOption(new Option("--schema", "show each tool's parameters").conflicts([...FILTER_OPTIONS]))
      .option("--include <tools>", "offer only these; repeat or use commas", collectList)
      .option("--exclude <tools>", "hide these too; * matches any text", collectList)
      .option("--reset", "drop the present filter first")
      .addOption(new Option("--pick", "choose from a checklist").conflicts(["include", "exclude", "reset"]))
      .option("--native-only", "skip an agent that would need the launcher"),
  ).action((name: string | undefined, tool: string | undefined, options: Options) => {
    if (name === undefined) return costs(session, options);
    return tool === undefined ? tools(session, name, options) : showTool(session, name, tool, options);
  });
  withNotes(
    command,
    "Without a name, it starts every server that is on and estimates the tokens that their tools take " +
      "of a model's context. It exits 1 if a server fails or may not be started. A filter applies in " +
      "every selected agent.",
  );
  withExamples(
    command,
    "mcpctl tools",
    "mcpctl tools files --schema",
    "mcpctl tools files read_text_file",
    "mcpctl tools files --exclude delete,move",
    "mcpctl tools files --pick",
  );
}
