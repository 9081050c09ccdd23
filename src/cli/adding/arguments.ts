import type { Command, Option } from "commander";

export const URL_PATTERN = /^https?:\/\//i;

/** Claude's `-e` and `-H` take several values. These are the words that continue each. */
const FURTHER_VALUE: Readonly<Record<string, RegExp>> = {
  "--env": /^[A-Za-z_]\w*=/,
  "--header": /^[\w-]+:(?!\/\/)/,
};
/** Gemini's lists go on with any word. That is safe to follow once the name and target are known. */
const LISTS = ["--include-tools", "--exclude-tools"];
const NAMES_A_REMOTE_TRANSPORT = /(?:^|\0)(?:-t|--transport|--type)[\0=]?(?:http|sse)(?:\0|$)/;
const REMOTE_ONLY = ["--header", "--url", "--bearer-token-env-var", "--client-id", "--callback-port"];

interface Taken {
  readonly option: Option;
  readonly words: string[];
  readonly next: number;
}

/** The option of ours at `index`, with its values. */
function takeOption(
  args: readonly string[],
  index: number,
  { options }: Command,
  isLate: boolean,
): Taken | undefined {
  const word = args[index] ?? "";
  const option = options.find(
    ({ long, short }) => word === long || word === short || word.startsWith(`${long}=`),
  );
  if (!option) return undefined;
  // Gemini lets a switch carry its value, and `--trust false` must not grant anything.
  const [, stated] = /^--trust[= ](true|false)(?: |$)/.exec(args.slice(index, index + 2).join(" ")) ?? [];
  if (stated)
    return {
      option,
      words: stated === "true" ? ["--trust"] : [],
      next: index + (word === "--trust" ? 2 : 1),
    };
  let next = index + (option.required && !word.includes("=") ? 2 : 1);
  const words = args.slice(index, next);
  const further = isLate && LISTS.includes(option.long ?? "") ? /^[^-]/ : FURTHER_VALUE[option.long ?? ""];
  for (; further?.test(args[next] ?? ""); next++) words.push(option.long as string, args[next] as string);
  return { option, words, next };
}

/** The words from `index` on, if they are nothing but our options for a stdio server. */
function trailingOptions(args: readonly string[], index: number, command: Command): string[] | undefined {
  const words: string[] = [];
  for (let at = index; at < args.length; ) {
    const taken = takeOption(args, at, command, true);
    if (
      !taken ||
      taken.next > args.length ||
      taken.option.hidden ||
      REMOTE_ONLY.includes(taken.option.long ?? "")
    )
      return undefined;
    words.push(...taken.words);
    at = taken.next;
  }
  return words;
}

/**
 * Puts our options first, then `--`, the name and the server's own words. Once a command has begun,
 * a flag is the server's (`npx -y pkg`, `docker run -e A=1 image`) unless only our options follow it.
 */
export function arrangeAddArguments(given: readonly string[], command: Command): string[] {
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  const args = given.slice(0, end);
  const [ours, positional]: [string[], string[]] = [[], []];
  for (let index = 0; index < args.length; ) {
    const word = args[index] as string;
    const isRemote = URL_PATTERN.test(positional[1] ?? "") || NAMES_A_REMOTE_TRANSPORT.test(ours.join("\0"));
    if (positional.length >= 2 && !isRemote) {
      const trailing = trailingOptions(args, index, command);
      if (trailing) return [...ours, ...trailing, "--", ...positional, ...given.slice(end + 1)];
      positional.push(word);
      index++;
      continue;
    }
    const taken = takeOption(args, index, command, positional.length >= 2);
    (taken || word.startsWith("-") ? ours : positional).push(...(taken?.words ?? [word]));
    index = taken?.next ?? index + 1;
  }
  const rest = [...positional, ...given.slice(end + 1)];
  return rest.length > 0 ? [...ours, "--", ...rest] : ours;
}
