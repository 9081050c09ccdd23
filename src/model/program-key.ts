import { publishedNameOf, scriptNamesOf } from "./runners/names.ts";
import { oneOf } from "./runners/options.ts";
import { type CommandLine, commandLineOf, invocationOf } from "./runners/words.ts";
import type { Server } from "./server.ts";
import { formatTemplate } from "./template.ts";
import { isHttpUrl } from "./url.ts";

function originOf(url: string): string {
  return url.split("/", 3).join("/");
}

/** The first word that is no option and no `run`, without its folder and version. */
function operandOf(words: readonly string[]): string {
  const operand = words.find((word) => !word.startsWith("-") && word !== "run") ?? "";
  return operand.replace(/^.*[\\/]/, "").replace(/(?<=.)(?:@|==).*$/, "");
}

/** Packages that are only a means to start or reach another server. */
const isMeans = oneOf("tsx ts-node fastmcp mcp mcp-remote mcp-proxy supergateway @smithery/cli");

function servedBy(line: CommandLine): string {
  const url = line.args.find(isHttpUrl);
  const afterRun = line.args.find((_arg, index) => line.args[index - 1] === "run") ?? "";
  return scriptNamesOf(line)[0] ?? (url ? originOf(url) : afterRun);
}

/** Equal for servers that run one script, package or image, in any version and from any folder, or contact one host. */
export function programKey(server: Server): string {
  if (server.transport !== "stdio") return originOf(formatTemplate(server.url));
  const line = commandLineOf(server);
  const published = publishedNameOf(line);
  if (published) return isMeans(published) ? `${published} ${servedBy(line)}` : published;
  const { program, words } = invocationOf(line);
  return `${program} ${scriptNamesOf(line)[0] ?? operandOf(words.map(({ text }) => text))}`;
}

/** Whether two servers have one key, and that names their program or host rather than leaving it to a reference. */
export function isSameProgram(a: Server, b: Server): boolean {
  const key = programKey(a);
  const [first = "", served] = key.split(" ");
  const name = isMeans(first) ? served : first;
  return !!name && !name.includes("${") && key === programKey(b);
}
