import type { Server, Slot } from "../../model/server.ts";
import { isVariable, joinParts, plainText, type Template, variable } from "../../model/template.ts";
import { mapSlots } from "../../model/with-value.ts";
import { DOLLAR, NOTHING, unescaped } from "../escapes.ts";

export const REFERENCE_FORMS = ["${NAME}", "${NAME:-DEFAULT}", "$NAME"];

/**
 * Copilot replaces a value in `env` that is the name of a set variable. What is set differs by machine, and a
 * committed file must not, so this is what counts as such a name.
 */
const LIKELY_VARIABLE =
  /^(?:[A-Z][A-Z0-9]*_[A-Z0-9_]+|HOME|PATH|PWD|USER|USERNAME|USERPROFILE|APPDATA|SHELL|LANG|TERM|TMPDIR|TEMP|TMP|EDITOR|HOSTNAME|CI|DEBUG|TOKEN)$/;

function nameIn({ field, value }: Slot): string | undefined {
  const text = field === "env" ? plainText(value) : undefined;
  return text && LIKELY_VARIABLE.test(text) ? text : undefined;
}

/** What Copilot makes of an entry whose references have been parsed. */
export function asRead(server: Server): Server {
  return mapSlots(server, (slot) => {
    const name = nameIn(slot);
    if (name) return [variable(name, name)];
    const [first, ...rest] = slot.value;
    if (slot.field === "cwd" && typeof first === "string" && /^~(?:\/|$)/.test(first))
      return joinParts([variable("HOME"), first.slice(1), ...rest]);
    return joinParts(slot.value.map((part) => (isVariable(part) ? unescaped(part) : part)));
  });
}

/** The server with its text kept from being read as references. */
export function escaped(server: Server): Server {
  const escapeDollars = (text: string): Template =>
    text.split(/\$(?=[A-Za-z_{])/).flatMap((piece, index) => (index === 0 ? [piece] : [DOLLAR, piece]));
  return mapSlots(server, (slot) =>
    nameIn(slot)
      ? [NOTHING, ...slot.value]
      : joinParts(slot.value.flatMap((part) => (typeof part === "string" ? escapeDollars(part) : [part]))),
  );
}
