import { containerRunOf } from "./containers.ts";
import { packageRunOf } from "./packages.ts";
import type { CommandLine } from "./words.ts";

/*
 * The names in a command line that tell which server it starts.
 */

/** The package or image that a runner starts, without its version. */
export function publishedNameOf(line: CommandLine): string | undefined {
  return packageRunOf(line)?.package?.name ?? containerRunOf(line)?.image?.text.replace(/[:@][^/]*$/, "");
}

/** FastMCP names an object in the script too, as in `db.py:app`. */
const SCRIPT = /\.(?:[cm]?[jt]s|py(?::\w+)?|jar|rb|sh)$/;
const IN_ANY_PROJECT = ["", ".", "..", "index", "main", "server", "dist", "build", "src", "bin"];

/** The name of the script that a command line runs, and then those of its folders, where they tell it from others. */
export function scriptNamesOf({ args }: CommandLine): string[] {
  const script = args.find((arg) => SCRIPT.test(arg)) ?? "";
  const parts = script.replace(SCRIPT, "").split(/[\\/]/);
  return parts.filter((part) => !IN_ANY_PROJECT.includes(part)).reverse();
}
