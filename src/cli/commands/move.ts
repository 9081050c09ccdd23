import { type Command, Option } from "commander";
import { planMove } from "../../operations/move.ts";
import type { MoveOptions } from "../../operations/move-entries.ts";
import { carryOut } from "../carry-out.ts";
import {
  type FocusOptions,
  SCOPES,
  type WriteOptions,
  withAgents,
  withExamples,
  withNotes,
  withPolicy,
  withWriting,
} from "../options.ts";
import type { Session } from "../session.ts";

export function define(command: Command, session: Session): void {
  command
    .description("move a server to another scope")
    .argument("<name>")
    .addOption(new Option("--from <scope>", "where it is, if several scopes have the name").choices(SCOPES))
    .addOption(new Option("--to <scope>", "where it goes").choices(SCOPES).makeOptionMandatory())
    .showHelpAfterError("  Write <name> --to <scope>. `mcpctl rename` changes the name.");
  withWriting(withPolicy(withAgents(command)))
    .option("--force", "replace a different server of the same name")
    .action(async (name: string, options: MoveOptions & FocusOptions & WriteOptions) => {
      await carryOut(session, options, {
        title: `move ${name}${options.from ? ` --from ${options.from}` : ""} --to ${options.to}`,
        plan: (workspace) => planMove(workspace, name, { ...options, agents: options.agent }),
      });
    });
  withNotes(
    command,
    "It moves in every agent that has both scopes, or in none. From local scope, the server goes to all " +
      "the new scope's agents, or to those that --agent names.",
    "--force keeps the tool filter of the server that it replaces, beside the moving server's own.",
  );
  withExamples(command, "mcpctl move files --to project", "mcpctl move db --from local --to user");
}
