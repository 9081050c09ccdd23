import type { Command } from "commander";
import type { Scope } from "../../model/server.ts";
import { localScopeNotes } from "../../sync/drift.ts";
import { isManaged } from "../../workspace/managed.ts";
import { type UnselectedServer, unselectedServers } from "../../workspace/unselected.ts";
import { type AgentEntry, Workspace } from "../../workspace/workspace.ts";
import { type FocusOptions, focusOf, withExamples, withFocus, withNotes } from "../options.ts";
import { words } from "../output/advice.ts";
import { reportBrokenFiles } from "../output/entries.ts";
import { errorsJson } from "../output/error.ts";
import { listingOf } from "../output/listing.ts";
import { legendOf, serverTable } from "../output/server-table.ts";
import { unselectedJson, unselectedLines } from "../output/unselected.ts";
import type { Session } from "../session.ts";

/** An inactive server is sound, so the table alone would not tell how to get it. */
function inactiveNotes(entries: readonly AgentEntry[]): string[] {
  const inactive = entries.filter(({ state }) => state === "inactive");
  return [...new Set(inactive.map(({ reason }) => `Where a server is inactive, ${reason}.`))];
}

/** The servers of unselected agents that no pin brings into the table. */
function unlistedServers(workspace: Workspace, only: Scope | undefined): UnselectedServer[] {
  const servers = unselectedServers(workspace, only, (scope) =>
    workspace.selection.selectedIfReadable(scope),
  );
  return servers.filter((server) => !isManaged(workspace, server));
}

async function list(session: Session, options: FocusOptions): Promise<void> {
  const { terminal } = session;
  const workspace = new Workspace(session.host);
  const focus = focusOf(options);
  const listing = listingOf(workspace, focus);
  const { agents, entries } = listing;
  const errors = reportBrokenFiles(session, workspace, agents, listing.errors);
  terminal.warn(workspace.selection.notesOnUnknownAgents().map((note) => [note]));
  const unselected = focus.agents ? [] : unlistedServers(workspace, focus.scope);
  if (options.json) {
    terminal.json({
      servers: listing.json(),
      unselected: unselectedJson(unselected),
      errors: errorsJson(errors),
    });
  } else if (entries.length === 0) {
    terminal.print([
      [
        errors.length > 0
          ? "No servers in the files that can be read."
          : "No servers. Add one with `mcpctl add`.",
      ],
      ...unselectedLines(terminal, workspace, unselected),
    ]);
  } else {
    const rows = listing.rows();
    terminal.print([...(await serverTable(rows, agents, terminal)), ...legendOf(rows)]);
    const notes = [
      ...inactiveNotes(entries),
      ...(focus.scope === undefined ? localScopeNotes(workspace) : []),
    ];
    terminal.print(notes.flatMap((note) => [[], ...terminal.prose([words(note)])]));
    terminal.print(unselectedLines(terminal, workspace, unselected));
  }
}

export function define(command: Command, session: Session): void {
  withFocus(command)
    .description("show every server, its state in each agent, and drift")
    .option("--all", "in every project that the agents know")
    .action(async (options: FocusOptions & { all?: boolean }) =>
      options.all ? (await import("../list-all.ts")).listAll(session, options) : list(session, options),
    );
  withNotes(
    command,
    "A * after a state means that a filter hides tools in that agent. The states hold for an agent that " +
      "starts in this directory.",
  );
  withExamples(command, "mcpctl list", "mcpctl list --all", "mcpctl list --scope user --json");
}
