import { MAX_DEPTH } from "../limits.ts";
import { type Item, type List, readList } from "../list.ts";
import { afterBom, endOfEscapedString, type Range, REST_OF_LINE, skip, skipAll } from "../text.ts";

const TRIVIA = /[ \t\r\n]+|\/\/[^\r\n]*|\/\*[\s\S]*?\*\//y;
const BARE_VALUE = /[\w.+-]*/y;

const BETWEEN_MARKS = /[^"{}[\],/]+/;
const STRING_WITHOUT_ESCAPES = /"[^"\\]*"/;
const INNER_COMMA = /,(?!\s*[}\]/])/;

/**
 * What a survey need not look at. A loop over each character is slow until V8 has optimised it, which a short
 * command does not live to see. Without the limit, a very long run would overflow the stack.
 */
const PLAIN_RUN = new RegExp(
  `(?:${BETWEEN_MARKS.source}|${STRING_WITHOUT_ESCAPES.source}|${INNER_COMMA.source}){0,1000}`,
  "y",
);

/** Shorter objects and arrays are cheaper to scan again than to remember. */
const REMEMBERED_LENGTH = 512;

/** What one pass over an object or array finds. The text need not be valid. */
export interface Survey {
  readonly comments: Range[];
  readonly trailingCommas: Range[];
  /** The ends of long objects and arrays, by their starts. */
  readonly ends: Map<number, number>;
  /** Where the pass stopped: after the closing bracket, or at the bracket that is nested too deeply. */
  end: number;
  tooDeep: boolean;
}

/** Surveys the whole text or, given `open`, just the object or array there. */
export function survey(text: string, open?: number): Survey {
  const found: Survey = { comments: [], trailingCommas: [], ends: new Map(), end: 0, tooDeep: false };
  const opened: number[] = [];
  let at = skip(PLAIN_RUN, text, open ?? 0);
  while (at < text.length) {
    const mark = text[at];
    let next = at + 1;
    if (mark === "{" || mark === "[") {
      if (opened.push(at) > MAX_DEPTH) return { ...found, end: at, tooDeep: true };
    } else if (mark === "}" || mark === "]") {
      const start = opened.pop() ?? at;
      if (at - start >= REMEMBERED_LENGTH) found.ends.set(start, next);
      if (start === open) break;
    } else if (mark === '"') {
      next = endOfEscapedString(text, at);
    } else if (mark === ",") {
      if (isTrailingComma(text, at, opened.at(-1))) found.trailingCommas.push({ start: at, end: next });
    } else if (mark === "/") {
      const end = endOfComment(text, at);
      if (end === undefined) break;
      found.comments.push({ start: at, end });
      next = end;
    }
    at = skip(PLAIN_RUN, text, next);
  }
  found.end = at + 1;
  return found;
}

/** Whether a comma follows the last item of the list that opens at `open`. In `[,]` it follows none. */
function isTrailingComma(text: string, comma: number, open: number | undefined): boolean {
  const next = text[skipAll(TRIVIA, text, comma + 1)];
  if (next !== "}" && next !== "]") return false;
  return open === undefined || skipAll(TRIVIA, text, open + 1) < comma;
}

function endOfComment(text: string, start: number): number | undefined {
  if (text[start + 1] === "/") return skip(REST_OF_LINE, text, start);
  const close = text[start + 1] === "*" ? text.indexOf("*/", start + 2) : -1;
  return close === -1 ? undefined : close + 2;
}

/** An object's member, or an array's item under its index. */
export interface Member extends Item {
  readonly key: string;
}

/** Finds members in valid text, one level at a time. */
export class JsonOutline {
  /** Where the root object opens; the end of the text if there is none. */
  readonly root: number;

  constructor(
    readonly text: string,
    readonly survey: Survey,
  ) {
    this.root = skipAll(TRIVIA, text, afterBom(text));
  }

  isList(offset: number): boolean {
    return this.text[offset] === "{" || this.text[offset] === "[";
  }

  listAt(open: number): List<Member> {
    const { text } = this;
    let index = 0;
    return readList<Member>(text, open, TRIVIA, (start) => {
      if (text[open] === "[") return { key: `${index++}`, start, valueStart: start, end: this.endOf(start) };
      const keyEnd = endOfEscapedString(text, start);
      const valueStart = skipAll(TRIVIA, text, skipAll(TRIVIA, text, keyEnd) + 1);
      return { key: JSON.parse(text.slice(start, keyEnd)), start, valueStart, end: this.endOf(valueStart) };
    });
  }

  private endOf(start: number): number {
    if (this.isList(start)) return this.survey.ends.get(start) ?? survey(this.text, start).end;
    return this.text[start] === '"'
      ? endOfEscapedString(this.text, start)
      : skip(BARE_VALUE, this.text, start);
  }
}
