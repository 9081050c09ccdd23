import type { Command } from "commander";
import { toolsOverruled } from "../../agents/entry.ts";
import { lineOf } from "../../formats/locate.ts";
import { describeServer } from "../../model/describe.ts";
import { groupBy } from "../../model/groups.ts";
import { filledInValues } from "../../operations/filled-in-values.ts";
import { requireEntries } from "../../workspace/lookup.ts";
import { entriesHere } from "../../workspace/subdirectory.ts";
import { type AgentEntry, Workspace } from "../../workspace/workspace.ts";
import { type FocusOptions, focusOf, withExamples, withFocus } from "../options.ts";
import { alignColumns } from "../output/columns.ts";
import { entryJson, reportBrokenFiles, stateSpan } from "../output/entries.ts";
import { type Line, styled } from "../output/line.ts";
import type { Session } from "../session.ts";

interface ShownEntry extends AgentEntry {
  /** The values that its agent may have filled in from variables. */
  readonly filledIn: readonly string[];
}

function settingsOf(entry: ShownEntry): [string, string][] {
  const { server, applied, filledIn } = entry;
  if (!server) return [];
  const overruled = toolsOverruled(entry);
  if (overruled.length === 0) return [...describeServer(server, filledIn)];
  return [
    ...describeServer({ ...server, ...applied?.filter() }, filledIn),
    ["offeredDespiteRule", overruled.join(", ")],
  ];
}

function detailsOf(entry: ShownEntry): string[][] {
  const { table, launcher } = entry;
  const origin = table.addOn ? [["origin", `${table.addOn.kind} ${table.addOn.name}`]] : [];
  return [...origin, ...settingsOf(entry), ...(launcher ? [["through", "mcpctl run"]] : [])];
}

function placeOf(session: Session, entry: AgentEntry): Line {
  const { agent, table, name } = entry;
  const line = table.document && lineOf(table.document, [...table.key, entry.key ?? name]);
  const position = session.showPosition({ file: table.file.path, line });
  return [styled("bold", agent.title), table.scope, styled("dim", position), stateSpan(entry)];
}

/** Agents whose entries say the same get a line each, and then those settings once. */
async function blockOf(session: Session, entries: readonly [ShownEntry, ...ShownEntry[]]): Promise<Line[]> {
  const places = await alignColumns(entries.map((entry) => placeOf(session, entry)));
  return [
    ...places.flatMap((place, index) => {
      const reason = entries[index]?.reason;
      return session.terminal.prose([...place.slice(0, -1), reason ? `: ${reason}` : ""], "stdout", 4);
    }),
    ...(await alignColumns(detailsOf(entries[0]).map(([key, value = ""]) => [`  ${key}`, value]))),
  ];
}

export function define(command: Command, session: Session): void {
  withFocus(command)
    .description("show one server as each agent has it, with secrets masked")
    .argument("<name>")
    .action(async (name: string, options: FocusOptions) => {
      const workspace = new Workspace(session.host);
      const entries = entriesHere(workspace, focusOf(options), name).map((entry) => ({
        ...entry,
        filledIn: filledInValues(workspace, entry),
      }));
      if (entries.length === 0) requireEntries(workspace, name, focusOf(options));
      reportBrokenFiles(session, workspace, options.agent ?? workspace.selection.inView());
      if (options.json) {
        const servers = entries.map((entry) => ({
          ...entryJson(entry),
          settings: Object.fromEntries(settingsOf(entry)),
        }));
        return session.terminal.json({ servers });
      }
      const alike = groupBy(entries, (entry) => JSON.stringify(detailsOf(entry)));
      const blocks = await Promise.all(alike.map((group) => blockOf(session, group)));
      session.terminal.print(blocks.flatMap((block, index) => (index === 0 ? block : [[], ...block])));
    });
  withExamples(command, "mcpctl get files", "mcpctl get files --agent codex --json");
}
