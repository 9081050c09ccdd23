import { publishedNameOf, scriptNamesOf } from "./runners/names.ts";
import { packageRunOf } from "./runners/packages.ts";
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

/** The server that a package starts or reaches, if it is only a means to that, as tsx, mcp-remote and Smithery's CLI are. */
function servedBy(line: CommandLine): string | undefined {
  const url = line.args.find(isHttpUrl);
  const run = packageRunOf(line) ? line.args.lastIndexOf("run") : -1;
  return scriptNamesOf(line)[0] ?? (url && originOf(url)) ?? (run > 0 ? line.args[run + 1] : undefined);
}

/** Equal for servers that run one script, package or image, in any version and from any folder, or contact one host. */
export function programKey(server: Server): string {
  if (server.transport !== "stdio") return originOf(formatTemplate(server.url));
  const line = commandLineOf(server);
  const published = publishedNameOf(line);
  if (published) return `${published} ${servedBy(line) ?? ""}`;
  const { program, words } = invocationOf(line);
  return `${program} ${scriptNamesOf(line)[0] ?? operandOf(words.map(({ text }) => text))}`;
}
