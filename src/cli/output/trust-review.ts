import { maskSecrets } from "../../model/secrets.ts";
import { listOf } from "../../model/words.ts";
import { disclose, type Grant } from "../../operations/trust.ts";
import type { Session } from "../session.ts";
import { type Line, styled } from "./line.ts";
import { settingLines } from "./server-review.ts";
import { wrap } from "./wrap.ts";

interface Reviewed {
  readonly name: string;
  readonly agents: string[];
  readonly settings: readonly [string, string][];
}

/** Agents that would run the very same thing share one block. */
function serversOf(grants: readonly Grant[]): Reviewed[] {
  const blocks = new Map<string, Reviewed>();
  for (const { agent, entries, otherCommands } of grants) {
    const disclosed = [
      ...entries.map((entry) => ({ name: entry.name, settings: disclose(entry) })),
      ...otherCommands.map((command) => ({
        name: "(settings)",
        settings: [["runs", maskSecrets(command)] as [string, string]],
      })),
    ];
    for (const server of disclosed) {
      const key = JSON.stringify([server.name, server.settings.toSorted()]);
      blocks.set(key, { ...server, agents: [...(blocks.get(key)?.agents ?? []), agent.id] });
    }
  }
  return [...blocks.values()].sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export function reviewJson(grants: readonly Grant[]): object {
  return {
    servers: serversOf(grants).map((server) => ({
      ...server,
      settings: Object.fromEntries(server.settings),
    })),
    folders: grants.map(({ agent, trust: { folder, alsoEnables } }) => ({
      agent: agent.id,
      folder,
      alsoEnables,
    })),
  };
}

/** Nothing here is clipped: the end of a command matters as much as its start. */
export async function reviewLines({ terminal }: Session, grants: readonly Grant[]): Promise<Line[]> {
  const lines: Line[] = [];
  for (const { name, agents, settings } of serversOf(grants)) {
    const rows = await settingLines(settings, terminal.columns);
    lines.push([styled("bold", name), ` in ${listOf(agents)}`], ...rows, []);
  }
  for (const { agent, trust } of grants) {
    lines.push(
      [styled("bold", agent.title), `: trusting ${trust.folder}`],
      ...wrap([`  also enables ${trust.alsoEnables}.`], terminal.columns),
    );
  }
  return lines.length > 0 ? [...lines, []] : [];
}
