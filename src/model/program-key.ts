import { proxiedUrlOf, publishedNameOf } from "./runners/published.ts";
import { type CommandLine, commandLineOf } from "./runners/words.ts";
import type { Server } from "./server.ts";
import { formatTemplate } from "./template.ts";

function originOf(url: string): string {
  return url.split("/", 3).join("/");
}

function withoutFolderAndVersion(word: string): string {
  return word.replace(/^.*[\\/]/, "").replace(/(?<=.)(?:@|==).*$/, "");
}

function programAndOperand({ command, args }: CommandLine): string {
  const operand = args.find((word) => !word.startsWith("-")) ?? "";
  return [command, operand].map(withoutFolderAndVersion).join(" ");
}

/** Equal for servers that run one program, package or image, in any version and from any folder, or contact one host. */
export function programKey(server: Server): string {
  if (server.transport !== "stdio") return originOf(formatTemplate(server.url));
  const line = commandLineOf(server);
  const proxiedUrl = proxiedUrlOf(line);
  if (proxiedUrl) return originOf(proxiedUrl);
  return publishedNameOf(line) ?? programAndOperand(line);
}
