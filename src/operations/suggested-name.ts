import { usableName } from "../agents/names.ts";
import { proxiedUrlOf, publishedNameOf } from "../model/runners/published.ts";
import { commandLineOf, programName } from "../model/runners/words.ts";
import type { Server, StdioServer } from "../model/server.ts";
import { render } from "../model/template.ts";
import { DEFAULT_AGENTS } from "../workspace/selection.ts";

/** Words that many servers' names have, and that tell none from another. */
const FILLER = ["mcp", "server", "modelcontextprotocol"];
const FILLER_IN_HOSTS = [...FILLER, "www", "api", "sse", "co", "com", "workers", "vercel", "onrender"];
const SCRIPT = /\.(?:[cm]?[jt]s|py|jar|rb|sh)$/;
const IN_ANY_PROJECT = ["index", "main", "dist", "build", "src", "bin"];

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

/** A script's own name, and then those of its folders. */
function partsOfScript(path: string): string[] {
  const parts = path.replace(SCRIPT, "").split(/[\\/]/);
  return parts.filter((part) => !IN_ANY_PROJECT.includes(part)).reverse();
}

function wordsOfCommand(server: StdioServer): string[] {
  const line = commandLineOf(server);
  const proxiedUrl = proxiedUrlOf(line);
  if (proxiedUrl !== undefined) return wordsOfUrl(proxiedUrl);
  const published = publishedNameOf(line);
  const script = line.args.find((arg) => SCRIPT.test(arg)) ?? "";
  // A scope or an owner counts only where the name says nothing, as in `@playwright/mcp`.
  const candidates = published?.split("/").reverse() ?? [...partsOfScript(script), programName(line.command)];
  return candidates.map((text) => tellingWords(text)).find((words) => words.length > 0) ?? [];
}

/** A name that the agents accept: `linear` for `https://mcp.linear.app/mcp`. */
export function suggestedName(server: Server): string {
  const words =
    server.transport === "stdio" ? wordsOfCommand(server) : wordsOfUrl(render(server.url, () => ""));
  return usableName(words.filter(Boolean).join("-"), DEFAULT_AGENTS);
}
