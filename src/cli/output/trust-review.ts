import type { Host } from "../../model/host.ts";
import { maskSecrets } from "../../model/secrets.ts";
import { listOf } from "../../model/words.ts";
import { disclose, type Grant, isOwnBridge } from "../../operations/trust.ts";
import type { Session } from "../session.ts";
import { type Line, styled } from "./line.ts";
import { settingLines } from "./server-review.ts";
import { wrap } from "./wrap.ts";

interface Reviewed {
  readonly name: string;
  readonly agents: string[];
  readonly settings: readonly [string, string][];
  readonly isOwnBridge: boolean;
}

/** Agents that would run the very same thing share one block. */
function serversOf(host: Host, grants: readonly Grant[]): Reviewed[] {
  const blocks = new Map<string, Reviewed>();
  for (const { agent, entries, otherCommands } of grants) {
    const disclosed = [
      ...entries.map((entry) => ({
        name: entry.name,
        settings: disclose(entry),
        isOwnBridge: isOwnBridge(host, entry),
      })),
      ...otherCommands.map((command) => ({
        name: "(settings)",
        settings: [["runs", maskSecrets(command)] as [string, string]],
        isOwnBridge: false,
      })),
    ];
    for (const server of disclosed) {
      const key = JSON.stringify([server.name, server.settings.toSorted(), server.isOwnBridge]);
      blocks.set(key, { ...server, agents: [...(blocks.get(key)?.agents ?? []), agent.id] });
    }
  }
  return [...blocks.values()].sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export function reviewJson({ host }: Session, grants: readonly Grant[]): object {
  return {
    servers: serversOf(host, grants).map(({ name, settings, agents }) => ({
      name,
      settings: Object.fromEntries(settings),
      agents,
    })),
    folders: grants.map(({ agent, trust: { folder, alsoEnables } }) => ({
      agent: agent.id,
      folder,
      alsoEnables,
    })),
  };
}

/** Nothing here is clipped: the end of a command matters as much as its start. */
export async function reviewLines({ host, terminal }: Session, grants: readonly Grant[]): Promise<Line[]> {
  const lines: Line[] = [];
  for (const { name, agents, settings, isOwnBridge } of serversOf(host, grants)) {
    const nature = isOwnBridge
      ? wrap(
          ["  This entry names mcpctl's own bridge to Gemini CLI, and sets nothing else."],
          terminal.columns,
        )
      : [];
    const rows = await settingLines(settings, terminal.columns);
    lines.push([styled("bold", name), ` in ${listOf(agents)}`], ...nature, ...rows, []);
  }
  for (const { agent, trust } of grants) {
    lines.push(
      [styled("bold", agent.title), `: trusting ${trust.folder}`],
      ...wrap([`  also enables ${trust.alsoEnables}.`], terminal.columns),
    );
  }
  return lines.length > 0 ? [...lines, []] : [];
}
