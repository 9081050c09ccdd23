import { printable } from "../output/terminal.ts";
import { PROMPT_CONTEXT } from "./ask.ts";

export async function askSecret(message: string): Promise<string> {
  const { password } = await import("./inquirer.ts");
  return password({ message: printable(message), mask: true }, PROMPT_CONTEXT);
}
