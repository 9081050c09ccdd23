import type { Command } from "commander";
import { planRemove } from "../../manage/remove.ts";
import { carryOut } from "../carry-out.ts";
import {
  type SelectionOptions,
  selectionOf,
  type WriteOptions,
  withExamples,
  withSelection,
  withWriting,
} from "../options.ts";
import type { Session } from "../session.ts";

export function define(command: Command, session: Session): void {
  withWriting(withSelection(command))
    .description("remove a server from all agents, or keep it out of some")
    .argument("<name>")
    .action(async (name: string, options: SelectionOptions & WriteOptions) => {
      await carryOut(session, options, {
        title: `remove ${name}`,
        plan: (workspace) => planRemove(workspace, name, selectionOf(options)),
      });
    });
  withExamples(command, "mcpctl remove files", "mcpctl remove files --agent codex --scope user");
}
