import { isHttpUrl } from "../url.ts";
import { containerRunOf } from "./containers.ts";
import { packageRunOf } from "./packages.ts";
import type { CommandLine } from "./words.ts";

/** The package or image that a runner starts, without its version. */
export function publishedNameOf(line: CommandLine): string | undefined {
  return packageRunOf(line)?.package?.name ?? containerRunOf(line)?.image?.text.replace(/[:@][^/]*$/, "");
}

/** The URL that mcp-remote is given. That package is only a way to reach another server. */
export function proxiedUrlOf(line: CommandLine): string | undefined {
  return packageRunOf(line)?.package?.name === "mcp-remote" ? (line.args.find(isHttpUrl) ?? "") : undefined;
}
