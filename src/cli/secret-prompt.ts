import { PROMPT_CONTEXT } from "./prompts.ts";
import { printable } from "./terminal.ts";

export async function askSecret(message: string): Promise<string> {
  const { password } = await import("./inquirer.ts");
  return password({ message: printable(message), mask: true }, PROMPT_CONTEXT);
}
