import { usableName } from "../agents/names.ts";
import { publishedNameOf, scriptNamesOf } from "../model/runners/names.ts";
import { commandLineOf, programName } from "../model/runners/words.ts";
import type { Server, StdioServer } from "../model/server.ts";
import { render } from "../model/template.ts";
import { isHttpUrl } from "../model/url.ts";
import { DEFAULT_AGENTS } from "../workspace/selection.ts";

/** Words that many servers' names have, and that tell none from another. */
const FILLER = ["mcp", "server", "modelcontextprotocol"];
const FILLER_IN_HOSTS = [...FILLER, "www", "api", "sse", "co", "com", "workers", "vercel", "onrender"];

function tellingWords(text: string, filler = FILLER): string[] {
  return (text.toLowerCase().match(/[a-z\d]+/g) ?? []).filter((word) => !filler.includes(word));
}

/** Only the host counts, since a path or a query may hold a key. */
function wordsOfUrl(url: string): string[] {
  if (!URL.canParse(url)) return [];
  const { hostname, port } = new URL(url);
  if (/^(?:localhost$|127\.|\[::1\])/.test(hostname)) return ["localhost", port];
  if (/^[\d.]+$|^\[/.test(hostname)) return tellingWords(`${hostname} ${port}`);
  const labels = hostname.replace(/\.[^.]*$/, "").split(".");
  return labels.reverse().flatMap((label) => tellingWords(label, FILLER_IN_HOSTS));
}

function wordsOfCommand(server: StdioServer): string[] {
  const line = commandLineOf(server);
  const published = publishedNameOf(line);
  if (published === "mcp-remote") return wordsOfUrl(line.args.find(isHttpUrl) ?? "");
  // A scope or an owner counts only where the name says nothing, as in `@playwright/mcp`.
  const candidates = published?.split("/").reverse() ?? [...scriptNamesOf(line), programName(line.command)];
  return candidates.map((text) => tellingWords(text)).find((words) => words.length > 0) ?? [];
}

/** A name that the agents accept: `linear` for `https://mcp.linear.app/mcp`. */
export function suggestedName(server: Server): string {
  const words =
    server.transport === "stdio" ? wordsOfCommand(server) : wordsOfUrl(render(server.url, () => ""));
  return usableName(words.filter(Boolean).join("-"), DEFAULT_AGENTS);
}
