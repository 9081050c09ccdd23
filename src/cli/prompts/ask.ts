import { printable } from "../output/terminal.ts";

/** Prompts draw on stderr, so that stdout holds results only. */
export const PROMPT_CONTEXT = {
  get output() {
    return process.stderr;
  },
};

export async function confirm(message: string, byDefault = false): Promise<boolean> {
  const { confirm: ask } = await import("./inquirer.ts");
  return ask({ message: printable(message), default: byDefault }, PROMPT_CONTEXT);
}

/** Reads lines up to Ctrl-D, and leaves stdin open for the next prompt. */
export async function askForLines(message: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  const { output } = PROMPT_CONTEXT;
  output.write(`${message}, then press Enter and Ctrl-D:\n`);
  const reader = createInterface({ input: process.stdin, output, prompt: "", historySize: 0 });
  const lines: string[] = [];
  return new Promise((resolve, reject) => {
    reader.on("line", (line) => lines.push(line));
    reader.on("close", () => resolve(lines.join("\n")));
    reader.on("SIGINT", () => {
      reject(Object.assign(new Error("interrupted"), { name: "ExitPromptError" }));
      reader.close();
    });
  });
}

export async function askSecret(message: string): Promise<string> {
  const { password } = await import("./inquirer.ts");
  return password({ message: printable(message), mask: true }, PROMPT_CONTEXT);
}
