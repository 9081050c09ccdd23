export interface VariableReference {
  readonly variable: string;
  readonly fallback?: string;
}

export interface SecretReference {
  readonly secret: string;
}

export type Reference = VariableReference | SecretReference;
export type Part = string | Reference;

/** Text and references. No text part is empty or next to another, so equal meanings are equal data. */
export type Template = readonly Part[];

export const VARIABLE_NAME = "[A-Za-z_][A-Za-z0-9_]*";
export const SECRET_NAME = "[A-Za-z0-9_.-]+";

export function template(...parts: readonly Part[]): Template {
  // Most values are one piece of text, with nothing to join.
  return parts.length === 1 && parts[0] !== "" ? parts : joinParts(parts);
}

/** As `template`, for more parts than a call can take. */
export function joinParts(parts: readonly Part[]): Template {
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (typeof part === "string" && typeof last === "string") joined[joined.length - 1] = last + part;
    else if (part !== "") joined.push(part);
  }
  return joined;
}

export function variable(name: string, fallback?: string): VariableReference {
  return fallback === undefined ? { variable: name } : { variable: name, fallback };
}

export function isVariable(part: Part | undefined): part is VariableReference {
  return typeof part === "object" && "variable" in part;
}

export function isSecret(part: Part | undefined): part is SecretReference {
  return typeof part === "object" && "secret" in part;
}

/** Every syntax for references has one of these. Most values have none, and need no closer look. */
export const SIGN_OF_REFERENCE = /[${%<]/;

/** Splits text at each match of a global `syntax`; `read` says what the match stands for. */
export function parseTemplate(
  text: string,
  syntax: RegExp,
  read: (match: RegExpExecArray) => Part,
): Template {
  if (!SIGN_OF_REFERENCE.test(text)) return template(text);
  const parts: Part[] = [];
  let end = 0;
  // No reference opens after the last "}". Looking for the end of each would take quadratic time.
  const tail = text.lastIndexOf("}") + 1;
  const searched = text.slice(0, tail) + text.slice(tail).replaceAll("{", " ");
  // `matchAll` would copy the pattern for every value.
  syntax.lastIndex = 0;
  for (let match = syntax.exec(searched); match; match = syntax.exec(searched)) {
    parts.push(text.slice(end, match.index), read(match));
    end = match.index + match[0].length;
  }
  return joinParts([...parts, text.slice(end)]);
}

export function render(
  value: Template,
  reference: (reference: Reference) => string,
  text: (text: string) => string = (plain) => plain,
): string {
  return value.map((part) => (typeof part === "string" ? text(part) : reference(part))).join("");
}

/** The text of a template that holds no reference. */
export function plainText(value: Template): string | undefined {
  const first = value[0] ?? "";
  return value.length <= 1 && typeof first === "string" ? first : undefined;
}

/** The variable's name when the template is `${NAME}` and nothing else. */
export function soleVariable(value: Template): string | undefined {
  const [first] = value;
  return value.length === 1 && isVariable(first) && first.fallback === undefined ? first.variable : undefined;
}

export function formatReference(reference: Reference): string {
  if (isSecret(reference)) return `\${secret:${reference.secret}}`;
  return `\${${reference.variable}${reference.fallback === undefined ? "" : `:-${reference.fallback}`}}`;
}

/** The spelling users type and see: `${VAR}`, `${VAR:-default}`, `${secret:NAME}`. */
export function formatTemplate(value: Template): string {
  return plainText(value) ?? render(value, formatReference);
}

const TYPED_REFERENCE = new RegExp(
  `\\$\\{secret:(${SECRET_NAME})\\}|\\$\\{(${VARIABLE_NAME})(?::-([^}]*))?\\}|(?<=^|Bearer )\\$(${VARIABLE_NAME})$`,
  "g",
);

/** Reads a value typed on the command line. A bare `$VAR` counts only alone or after `Bearer `. */
export function parseTyped(text: string): Template {
  return parseTemplate(text, TYPED_REFERENCE, ([, secret, braced, fallback, bare]) =>
    secret ? { secret } : variable(braced ?? bare ?? "", fallback),
  );
}

const MALFORMED_SECRET = new RegExp(`\\$\\{secret:(?!${SECRET_NAME}\\})`);

/** A slip in a secret's name would otherwise be sent to the server as text, in place of the secret. */
export function secretReferenceProblem(value: Template): string | undefined {
  return value.some((part) => typeof part === "string" && MALFORMED_SECRET.test(part))
    ? 'a ${secret:NAME} is malformed: a name has only letters, digits, "_", "." and "-"'
    : undefined;
}
