import type { Host } from "../../model/host.ts";
import { type DataObject, sameValue, type Value, valueAt } from "../../model/json.ts";
import type { Refusal } from "../../model/refusal.ts";
import { type Server, slotsOf, variablesOf } from "../../model/server.ts";
import type { ServerTable } from "../entry.ts";
import { holdsText, lookUp } from "../environment.ts";
import type { ReadFile } from "../files.ts";

/*
 * OpenCode and Kilo replace `{env:…}` and `{file:…}` in a file's text, before they parse it.
 */

export const SUBSTITUTION = /\{(env|file):/;
const RELATIVE_FILE = /\{file:(?!~?\/|\w:)[^}]+\}/g;
const ESCAPED_SUBSTITUTION = /(?<=\\u007b)(?:env|file):[^}"]+/gi;

/** Finds what the agent would replace and no reference stands for: `{file:…}`, or `{env:…}` in a key. */
export function ownSubstitution(server: Server, oauth: Value | undefined): string | undefined {
  const texts: string[] = [];
  for (const { key = "", value } of slotsOf(server)) {
    texts.push(key);
    for (const part of value) if (typeof part === "string") texts.push(part);
  }
  if (oauth) texts.push(JSON.stringify(oauth));
  const kind = SUBSTITUTION.exec(texts.join("\n"))?.[1];
  return kind && `it holds {${kind}:…}, which no other agent fills in there`;
}

/** OpenCode 1 and Kilo do not escape a value, so these would break the JSON. */
export function mangledVariables(native: Server, { env }: Host): string[] {
  return variablesOf(native).filter((name) => /["\\\p{Cc}]/u.test(lookUp(env, name) ?? ""));
}

/** A `{file:…}` is looked for beside the file that holds it, and a missing one stops the agent. */
export function refuseStrayFile({ document }: ServerTable, raw: DataObject): Refusal | undefined {
  const stray = JSON.stringify(raw)
    .match(RELATIVE_FILE)
    ?.some((text) => !document?.text.includes(text));
  const reason = "its {file:…} is relative to the file that it comes from; make that a full path first";
  return stray ? { code: "agent-only", reason } : undefined;
}

/** The substitutions that files keep as text, by an escape. Once parsed, they look like any other. */
export class Escapes {
  private readonly texts: readonly string[];

  constructor(files: readonly ReadFile[]) {
    this.texts = files.flatMap(({ document }) => document?.text.match(ESCAPED_SUBSTITUTION) ?? []);
  }

  areIn(raw: Value): boolean {
    return this.texts.some((text) => holdsText(raw, `{${text}`));
  }

  /** An escape is lost where its text is written anew, as in a move or a rename. */
  refuseToLose(raw: DataObject, previous: Value | undefined): Refusal | undefined {
    const fields = Object.entries(raw).filter(([key, value]) => !sameValue(value, valueAt(previous, [key])));
    const reason = "an escaped {env:…} or {file:…} would become a reference; edit the file yourself";
    return this.areIn(Object.fromEntries(fields)) ? { code: "agent-only", reason } : undefined;
  }
}
