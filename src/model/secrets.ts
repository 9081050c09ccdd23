import { type DataObject, isObject, type Value } from "./json.ts";
import { maskOf } from "./mask.ts";
import { labelledPart, passwordLabel, passwordsInScript, suspectedPassword } from "./password-flags.ts";
import { keysInUrls } from "./url-secrets.ts";

export { MASK } from "./mask.ts";

const SECRET_WORDS = new Set(
  `token tokens secret secrets password passwd pwd pass passphrase key apikey apitoken accesskey accesstoken
   auth authorization authtoken credential credentials creds cookie bearer pat signature sig pgpassword verifier`.split(
    /\s+/,
  ),
);

/** A password's name run together, as in PGPASS, and the ordinary words that only end like one. */
const ENDS_IN_PASSWORD = /(?:pass|passwd|password|pwd)$/;
const ONLY_ENDS_ALIKE = /(?:(?:by|com|sur|tres|over|under|ask|multi|low|high|band)pass|oldpwd)$/;

/** A last word that makes a name describe a secret, or say where it is, without holding it. */
const ABOUT_A_SECRET = new Set(
  `file path dir url uri endpoint host port name id type mode method provider scheme header prefix env var vars
   enabled disabled required limit count timeout ttl user username email scope scopes helper domain`.split(
    /\s+/,
  ),
);

const KNOWN_TOKEN =
  /(?:(?<![\w-])|(?<=\\[nrt]))(?:(?:sk|pk|rk)[-_](?=[\w-]*\d)[\w-]{16,}|gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{20,}|ya29\.[\w.-]{20,}|(?:hf|npm|ntn|sbp|figd|lin_api|secret)_(?=[\w-]*\d)[\w-]{20,}|(?:ctx7sk|tvly|pplx|fc)-(?=[\w-]*\d)[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*/g;
const URL_PASSWORD = /:\/\/[^\s/:@"']*:([^\s/"']+)@/g;
const AUTH_SCHEME = /\b(?:Bearer|Basic) +((?=[\w.~+/=-]*[\d_.=-]|\w{16})[\w.~+/=-]{6,})/g;
const ASSIGNMENT = /(?<![\w.{-])([\w.-]{1,80})(?:\\?["']\s*[:=]\s*\\?["']|(?:=|: ?)(?:\\?["'])?| = ["'])/g;
const ASSIGNED_VALUE = /(?<=")(?:[^"\\\n]|\\[^"\n]){1,4096}(?=\\?")|(?<=')[^'\n]{1,4096}(?=')|[^\s"'&;,\\]*/y;
/** An argument or header that is one name and its value, which then has no delimiter but its end. */
const ONE_PAIR = /^(?:([\w.-]{1,80})=([^\s"']\S*)|([A-Z][\w-]{0,80}): ([^"'].*))$/;
const FLAG_AND_VALUE = /(?<![\w-])(--?[A-Za-z][\w-]{0,80}) +(?:(["'])(.{1,4096}?)\2|([^\s"'-][^\s"']*))/g;
const RANDOM_RUN = /[A-Za-z0-9]{20,}/g;

/** How Gemini's and the launcher's entries spell a character that would start a reference. */
const ESCAPED = /\$\{\w+:-\\?\$\}|%\$\{MCPCTL_DOLLAR-\}|\{\{[${]\}\}/g;
const FALLBACK = /[${]\{\w+:-([^{}]+)\}/g;
/** As any agent, or the launcher, spells one. */
const REFERENCE =
  /(?:\$\{|\{env:|\{file:)[^{}]{1,200}\}|\{\{[^{}]{1,200}\}\}|^(?:\$[A-Za-z_]\w*|%\w+%)$|^(?:Bearer|Basic|Token) +\$\w+$/;
const STAND_IN =
  /^(?:true|false|yes|no|on|off|none|null|bearer|basic|token|oauth\d?|chatgpt|ema_auth|\d{1,5}|[*x.]+|(?:\*{4}[\da-f]{4})+|<.*>|\[.*\]|(?:your|insert|replace|enter|put|add)[-_ ].*|.*[-_ ]here|change[-_]?me|todo|placeholder|(?:[.~]{0,2}[\\/]|[A-Z]:[\\/])[\w .\\/-]*|(?:https?|op):\/\/.*)$/i;

export function isSecretName(name: string): boolean {
  // Python's KeyError is followed by the name of what is missing.
  if (name.length < 3 || name === "KeyError") return false;
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[a-z]+/g);
  if (
    !words ||
    ABOUT_A_SECRET.has(words.at(-1) ?? "") ||
    /^(?:max|public|publishable)$/.test(words[0] ?? "")
  ) {
    return false;
  }
  const last = words.at(-1) ?? "";
  return (
    words.some((word) => SECRET_WORDS.has(word)) ||
    (ENDS_IN_PASSWORD.test(last) && !ONLY_ENDS_ALIKE.test(last))
  );
}

/** The literal stretches of a text in any dialect: what lies between its references, and their defaults. */
export function splitAtReferences(text: string): string[] {
  if (!/[$%{]/.test(text)) return [text];
  const fallbacks = Array.from(text.matchAll(FALLBACK), ([, fallback = ""]) => fallback);
  return [...text.replace(ESCAPED, " ").split(REFERENCE), ...fallbacks];
}

/** A secret as its server gets it, whichever dialect spelled it. */
export function unescaped(secret: string): string {
  return secret.replace(ESCAPED, (spelling) => {
    if (spelling.startsWith("%")) return "%";
    return spelling === "{{{}}" ? "{" : "$";
  });
}

function isStandIn(value: string): boolean {
  // One base64 key in 64 starts with a slash, as a path does.
  return STAND_IN.test(value) && !(/^\/[A-Za-z0-9/]{30,}$/.test(value) && looksRandom(value));
}

/** The parts of a value that could be a credential: not a reference, a switch, a path or a stand-in. */
export function credentialsIn(value: string): string[] {
  const plain = value.replace(ESCAPED, "_");
  const candidates = REFERENCE.test(plain)
    ? Array.from(plain.matchAll(FALLBACK), ([, fallback = ""]) => fallback)
    : [value];
  return candidates
    .map((candidate) => candidate.replace(/^(?:Bearer|Basic|Token) +/i, ""))
    .filter((credential) => credential !== "" && !/^\$[A-Z_]+$/.test(credential) && !isStandIn(credential));
}

/** The values of `key=value`, `key: value` and `--key value` whose key names a secret. */
function labelledValuesIn(text: string): string[] {
  const [, name, whole, header, headerValue] = ONE_PAIR.exec(text) ?? [];
  if (isSecretName(name ?? header ?? "")) return [whole ?? headerValue ?? ""];
  const values: string[] = [];
  let end = 0;
  for (const { 0: label, 1: key = "", index } of text.matchAll(ASSIGNMENT)) {
    if (index < end || !isSecretName(key)) continue;
    ASSIGNED_VALUE.lastIndex = index + label.length;
    values.push(ASSIGNED_VALUE.exec(text)?.[0] ?? "");
    end = ASSIGNED_VALUE.lastIndex;
  }
  for (const [, key = "", , quoted, bare = ""] of text.matchAll(FLAG_AND_VALUE)) {
    if (isSecretName(key)) values.push(quoted ?? bare);
  }
  return values.filter((value) => !/^-|\}$/.test(value));
}

/** The literal credentials in a text. `name` is the variable, header or flag that the text belongs to. */
export function findSecrets(text: string, name = ""): string[] {
  // The variable PWD is the working directory. Inside a connection string, PWD is a password.
  const named = name !== "PWD" && isSecretName(name) ? credentialsIn(labelledPart(text, name)) : [];
  // Most values are short and plain, and compiling the patterns is a fair part of a short command's time.
  const tokens = text.length < 14 ? [] : (text.match(KNOWN_TOKEN) ?? []);
  if (!/[=: ]/.test(text)) return [...named, ...tokens];
  const marked = [...text.matchAll(URL_PASSWORD), ...text.matchAll(AUTH_SCHEME)].map(
    ([, value = ""]) => value,
  );
  const inText = [
    ...marked,
    ...labelledValuesIn(text),
    ...passwordsInScript(text),
    ...keysInUrls(text, name),
  ];
  return [...named, ...tokens, ...inText.flatMap(credentialsIn)];
}

/** An argument belongs to the flag before it. What a short flag means depends on the `command`. */
export function flagBefore(args: readonly unknown[], index: number, command?: unknown): string {
  const label = passwordLabel(args, index, command);
  if (label) return label;
  const flag = args[index - 1];
  const isFlag = (word: unknown): word is string => typeof word === "string" && /^--?[\w-]+$/.test(word);
  if (!isFlag(flag) || isFlag(args[index])) return "";
  // Labels are shown, and secrets are named after them.
  return passwordLabel(args, index - 1, command) || suspectedPassword(flag) ? "" : flag;
}

/** The program that a table's arguments go to. Zed's older entries call it a path. */
export function commandOf(table: DataObject): Value | undefined {
  return table.command ?? table.path;
}

/** Every literal credential in parsed configuration, judged with the key or flag it stands under. */
export function secretsIn(value: Value | undefined, name = "", command?: Value): string[] {
  if (typeof value === "string" || typeof value === "number") return findSecrets(String(value), name);
  if (Array.isArray(value))
    return value.flatMap((item, index) => secretsIn(item, flagBefore(value, index, command)));
  return isObject(value)
    ? Object.entries(value).flatMap(([key, item]) => secretsIn(item, key, commandOf(value)))
    : [];
}

/** The words that `masker` hides for their looks alone. */
export function randomRunsIn(text: string): string[] {
  return (text.match(RANDOM_RUN) ?? []).filter(looksRandom);
}

/** Too weak a sign to refuse a write for, but enough to hide a value from the screen. */
function looksRandom(run: string): boolean {
  return (run.match(/\d+/g)?.length ?? 0) >= 3 && /[A-Za-z]/.test(run);
}

/** A shorter secret is hidden only as a whole word, or it would blot out parts of ordinary ones. */
const DISTINCTIVE_LENGTH = 8;

/** A word also starts after an escape such as \n, the `:-` of a default, and a flag such as `-p`. */
function isWholeWord(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(start - 6, 0), start);
  return (
    /(?:^|[^\w-]|:-|(?<![\w-])-[pPaw]|\\(?:[a-z]|u\w{4}))$/.test(before) && !/[\w-]/.test(text.charAt(end))
  );
}

/** Replaces the secrets in one pass over a text, however many and long they are. */
export function replacer(
  secrets: Iterable<string>,
  replacementOf: (secret: string) => string,
): (text: string) => string {
  const all = new Set(secrets);
  all.delete("");
  const lengths = new Map<string, Set<number>>();
  for (const secret of [...all].sort((a, b) => b.length - a.length)) {
    const start = secret.length < DISTINCTIVE_LENGTH ? "" : secret.slice(0, DISTINCTIVE_LENGTH);
    lengths.set(start, (lengths.get(start) ?? new Set<number>()).add(secret.length));
  }
  const lengthAt = (text: string, at: number): number => {
    for (const length of lengths.get(text.slice(at, at + DISTINCTIVE_LENGTH)) ?? []) {
      if (all.has(text.slice(at, at + length))) return length;
    }
    for (const length of lengths.get("") ?? []) {
      if (all.has(text.slice(at, at + length)) && isWholeWord(text, at, at + length)) return length;
    }
    return 0;
  };
  return (text) => {
    if (all.size === 0) return text;
    let masked = "";
    let copied = 0;
    for (let at = 0; at < text.length; at = Math.max(at + 1, copied)) {
      const length = lengthAt(text, at);
      if (length === 0) continue;
      masked += text.slice(copied, at) + replacementOf(text.slice(at, at + length));
      copied = at + length;
    }
    return masked + text.slice(copied);
  };
}

/** Hides the `known` values, in plain or quoted spelling, and whatever else looks like a credential. */
export function masker(known: Iterable<string>): (text: string) => string {
  const bySpelling = new Map<string, string>();
  for (const secret of known) bySpelling.set(JSON.stringify(secret).slice(1, -1), secret).set(secret, secret);
  const hideKnown = replacer(bySpelling.keys(), (spelling) => maskOf(bySpelling.get(spelling) ?? spelling));
  return (text) => {
    // Hiding a known value can take away the label or prefix that gives another away.
    const rest = hideKnown(text);
    const found = [...findSecrets(text), ...(rest === text ? [] : findSecrets(rest))];
    return replacer(found, maskOf)(rest).replace(RANDOM_RUN, (run) => (looksRandom(run) ? maskOf(run) : run));
  };
}

export function maskSecrets(text: string, known: Iterable<string> = []): string {
  return masker(known)(text);
}

/** A value as one line of JSON that is safe to show. */
export function maskedJson(value: Value, known: Iterable<string>): string {
  const text = JSON.stringify(value, (_key, item) => (typeof item === "bigint" ? `${item}` : item));
  return maskSecrets(text, known);
}
