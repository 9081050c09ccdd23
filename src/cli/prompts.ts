import { printable } from "./terminal.ts";

/** Prompts draw on stderr, so that stdout holds results only. */
export const PROMPT_CONTEXT = {
  get output() {
    return process.stderr;
  },
};

export async function confirm(message: string, byDefault = false): Promise<boolean> {
  const prompts = await import("@inquirer/prompts");
  return prompts.confirm({ message: printable(message), default: byDefault }, PROMPT_CONTEXT);
}
