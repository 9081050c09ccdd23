import { replacer } from "../model/secrets.ts";
import { markerFor } from "./forgotten.ts";

/*
 * A password such as "postgres" may also be the entry's user, its program or its name. The text alone cannot tell
 * which place is the secret, but the record's steps can: they have the same values in the same order.
 */

/** One value of a record's steps, without and with its markers. */
export interface ScrubbedValue {
  readonly original: string;
  readonly scrubbed: string;
}

/** A comment, or a string and what makes it a key, in JSON or TOML. */
const TOKEN = /((?:#|\/\/).*|\/\*[\s\S]*?\*\/)|("(?:[^"\\\n]|\\.)*"|'[^'\n]*')(\s*[:=])?/g;

/** The literal with its markers, if it is one of the usual ways to write this value. */
function respelled(literal: string, { original, scrubbed }: ScrubbedValue): string | undefined {
  if (literal === JSON.stringify(original)) return JSON.stringify(scrubbed);
  return literal === `'${original}'` ? `'${scrubbed}'` : undefined;
}

/**
 * Pieces of a file with a marker wherever the steps have one for these words, and in comments. Undefined unless
 * the values that hold the words are the same in both. `words` gives each its variable.
 */
export function scrubLikeValues(
  pieces: readonly string[],
  values: readonly ScrubbedValue[],
  words: ReadonlyMap<string, string>,
): string[] | undefined {
  const holdsWord = (text: string): boolean => [...words.keys()].some((word) => text.includes(word));
  const scrubComment = replacer(words.keys(), (word) => markerFor(words.get(word) as string));
  const expected = values.filter(({ original }) => holdsWord(original));
  let isMatching = true;
  const scrubToken = (token: string, comment?: string, literal = "", keySign?: string): string => {
    if (comment) return scrubComment(comment);
    if (keySign || !holdsWord(literal)) return token;
    const value = expected.shift();
    const result = value && respelled(literal, value);
    isMatching &&= result !== undefined;
    return result ?? token;
  };
  const scrubbed = pieces.map((piece) => piece.replace(TOKEN, scrubToken));
  return isMatching && expected.length === 0 ? scrubbed : undefined;
}
