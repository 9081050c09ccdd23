import type { Command } from "commander";
import { parseDocument } from "../../formats/parse.ts";
import type { Document } from "../../formats/types.ts";
import { describeTarget } from "../../model/describe.ts";
import { UserError } from "../../model/errors.ts";
import { isRefused } from "../../operations/addition.ts";
import { EXPORT_FORMAT } from "../../operations/export/format.ts";
import { exportAt, planImport, readImport } from "../../operations/import.ts";
import { type Pasted, pickByName } from "../../operations/snippet/index.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { type AddingOptions, addOptionsOf, withAdding, withSecretsOffered } from "../adding/additions.ts";
import { readStdin } from "../adding/stdin.ts";
import { carryOut, mayAsk } from "../carry-out.ts";
import { withExamples, withNotes } from "../options.ts";
import { words } from "../output/advice.ts";
import { alignColumns } from "../output/columns.ts";
import { printable } from "../output/terminal.ts";
import { PROMPT_CONTEXT } from "../prompts/ask.ts";
import type { Session } from "../session.ts";

/** The cursor, the box and a margin. */
const CHECKBOX_WIDTH = 4;

async function choose({ terminal }: Session, servers: readonly Pasted[]): Promise<Pasted[]> {
  const { checkbox } = await import("../prompts/inquirer.ts");
  const cells = servers.map((item) => [
    item.name,
    isRefused(item) ? `(${words(item.reason)})` : describeTarget(item.server),
  ]);
  const rows = await alignColumns(cells, terminal.columns - CHECKBOX_WIDTH, [1, 0]);
  const choices = servers.map((server, index) => ({
    value: server,
    name: rows[index]?.join("").trimEnd(),
    short: printable(server.name),
    checked: !isRefused(server),
    disabled: isRefused(server) && " ",
  }));
  return checkbox({ message: "Import which servers?", choices, pageSize: 15, loop: false }, PROMPT_CONTEXT);
}

/** Only an export is taken from a pipe. Any other file's relative paths and rules depend on where it lies. */
async function exportOnStdin(session: Session): Promise<Document> {
  const document = parseDocument("stdin", "json", await readStdin(session, "stdin"));
  if (document.data.format === EXPORT_FORMAT) return document;
  throw new UserError("usage", "stdin holds no export", "For a snippet, use `mcpctl add-json -`.");
}

export function define(command: Command, session: Session): void {
  withAdding(command.requiredOption("--from <source>", "an agent's id, a file, or - for an export on stdin"))
    .showHelpAfterError("  Write --from <agent or file>, then the names of the servers to take.")
    .description("copy servers from an unselected agent, a file or an export")
    .argument("[names...]", "the servers to take; by default, a checklist or all")
    .action(async (names: string[], options: AddingOptions & { from: string }) => {
      const source = new Workspace(session.host);
      const exported = options.from === "-" ? await exportOnStdin(session) : exportAt(source, options.from);
      if (exported) return (await import("../restoring.ts")).restore(session, exported, names, options);
      const found = readImport(source, options.from, {
        ...addOptionsOf(options),
        trust: options.trust,
      });
      const asks = names.length === 0 && mayAsk(session, options) && !found.every(isRefused);
      const named = names.length > 0 ? [...new Set(names)].map((name) => pickByName(found, name)) : found;
      const servers = await withSecretsOffered(session, options, asks ? await choose(session, found) : named);
      const isUnseen = names.length === 0 && !asks;
      await carryOut(session, options, {
        title: `import --from ${options.from}`,
        plan: (workspace) =>
          planImport(workspace, servers, {
            ...addOptionsOf(options),
            avoidsClashes: !options.force,
            from: options.from,
            isUnseen,
          }),
        whenIdle: "Nothing new to import.",
      });
    });
  withNotes(
    command,
    "From an agent, it takes the servers of the scope that it writes, or of the only scope that the " +
      "agent has. For a selected agent use sync, or name the receivers with --agent.",
    "A server whose name is taken by a different one gets a suffix, such as files-2. Importing again " +
      "changes nothing.",
  );
  withExamples(
    command,
    "mcpctl import --from claude-desktop --scope user",
    "mcpctl import --from .vscode/mcp.json github",
  );
}
