import type { Answer } from "../backend.ts";
import { NO_ANSWER } from "./failures.ts";

const CUT_SHORT = "Gemini stopped before it had finished, so this answer may be incomplete.";

/** What the model says in one turn: a passage before each tool call, and one at the end. */
export class Passages {
  readonly #earlier: string[] = [];
  #current = "";

  add(text: string): void {
    this.#current += text;
  }

  next(): void {
    this.#earlier.push(this.#current);
    this.restart();
  }

  restart(): void {
    this.#current = "";
  }

  /** Gemini CLI reports a normal end after a blocked reply too; only the missing last passage shows it. */
  finish(endedNormally: boolean): Pick<Answer, "text" | "notes"> {
    const text = [...this.#earlier, this.#current].filter((passage) => passage.trim()).join("\n\n");
    if (text === "") throw NO_ANSWER;
    return { text, notes: endedNormally && this.#current.trim() ? [] : [CUT_SHORT] };
  }
}
