import { UserError } from "../model/errors.ts";

const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

/** A failure in one line: where, what and the next step. */
export function describe(error: unknown): string {
  if (!(error instanceof UserError)) return error instanceof Error ? error.message : String(error);
  const { message, hint, position } = error;
  const place = position && `${[position.file, position.line, position.column].filter(Boolean).join(":")}:`;
  const capitalised = message.replace(/^[a-z]/, (first) => first.toUpperCase());
  return [place, sentence(capitalised), hint].filter(Boolean).join(" ");
}
