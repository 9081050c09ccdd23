import { isTable, type Value } from "./json.ts";

export const MASK = "****";

const SECRET_WORDS = new Set(
  `token tokens secret secrets password passwd pwd pass passphrase key apikey apitoken accesskey accesstoken
   auth authorization authtoken credential credentials creds cookie bearer pat signature sig pgpassword`.split(
    /\s+/,
  ),
);

/** A last word that makes a name describe a secret, or say where it is, without holding it. */
const ABOUT_A_SECRET = new Set(
  `file path dir url uri endpoint host port name id type mode method provider scheme header prefix env var vars
   enabled disabled required limit count timeout ttl user username email scope scopes helper domain`.split(
    /\s+/,
  ),
);

const KNOWN_TOKEN =
  /(?<![\w-])(?:(?:sk|pk|rk)[-_](?=[\w-]*\d)[\w-]{16,}|gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{20,}|ya29\.[\w.-]{20,}|(?:hf|npm|ntn|sbp|figd|lin_api|secret)_(?=[\w-]*\d)[\w-]{20,}|(?:ctx7sk|tvly|pplx|fc)-(?=[\w-]*\d)[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*/g;
const URL_PASSWORD = /:\/\/[^\s/:@"']*:([^\s/"']+)@/g;
const AUTH_SCHEME = /\b(?:Bearer|Basic) +((?=[\w.~+/=-]*[\d_.=-]|\w{16})[\w.~+/=-]{6,})/g;
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,80})(?:=|: ?|\\?["']\s*[:=]\s*\\?["']| = ["'])(?=([^\s"'&;,\\]{1,4096}))/g;
const FLAG_AND_VALUE = /(?<![\w-])(--?[A-Za-z][\w-]{0,80}) +([^\s"'-][^\s"']*)/g;
const RANDOM_RUN = /[A-Za-z0-9]{20,}/g;

const REFERENCE =
  /\$\{[^}]{1,200}\}|\{\{[^}]{1,200}\}\}|^(?:\$[A-Za-z_]\w*|%\w+%)$|^(?:Bearer|Basic|Token) +\$\w+$/;
const STAND_IN =
  /^(?:true|false|yes|no|on|off|none|null|bearer|basic|token|oauth\d?|\d{1,5}|[*x.]+|<.*>|\[.*\]|(?:your|insert|replace|enter|put|add)[-_ ].*|.*[-_ ]here|change[-_]?me|todo|placeholder|(?:[.~]{0,2}[\\/]|[A-Z]:[\\/])[\w .\\/-]*|(?:https?|op):\/\/.*)$/i;

export function isSecretName(name: string): boolean {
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
  return words.some((word) => SECRET_WORDS.has(word));
}

/** The part of a value that could be a credential: not a reference, a switch, a path or a stand-in. */
function credentialIn(value: string): string[] {
  const fallback = /[${]\{\w+:-([^{}]+)\}/.exec(value)?.[1];
  if (fallback) return credentialIn(fallback);
  const credential = value.replace(/^(?:Bearer|Basic|Token) +/i, "");
  return credential === "" || REFERENCE.test(value) || STAND_IN.test(credential) ? [] : [credential];
}

/** The literal credentials in a text. `name` is the variable, header or flag that the text belongs to. */
export function findSecrets(text: string, name = ""): string[] {
  const found = isSecretName(name) ? credentialIn(text) : [];
  if (text.length < 6) return found;
  found.push(...(text.match(KNOWN_TOKEN) ?? []));
  for (const pattern of [URL_PASSWORD, AUTH_SCHEME]) {
    for (const [, value = ""] of text.matchAll(pattern)) found.push(...credentialIn(value));
  }
  for (const pattern of [ASSIGNMENT, FLAG_AND_VALUE]) {
    for (const [, key = "", value = ""] of text.matchAll(pattern)) {
      if (isSecretName(key) && !/^-|\}$/.test(value)) found.push(...credentialIn(value));
    }
  }
  return found;
}

/** An argument belongs to the flag before it. */
export function flagBefore(args: readonly unknown[], index: number): string {
  const flag = args[index - 1];
  const isFlag = (word: unknown): word is string => typeof word === "string" && /^--?[\w-]+$/.test(word);
  return isFlag(flag) && !isFlag(args[index]) ? flag : "";
}

/** Every literal credential in parsed configuration, judged with the key or flag it stands under. */
export function secretsIn(value: Value | undefined, name = ""): string[] {
  if (typeof value === "string" || typeof value === "number") return findSecrets(String(value), name);
  if (Array.isArray(value)) return value.flatMap((item, index) => secretsIn(item, flagBefore(value, index)));
  return isTable(value) ? Object.entries(value).flatMap(([key, item]) => secretsIn(item, key)) : [];
}

/** Too weak a sign to refuse a write for, but enough to hide a value from the screen. */
function looksRandom(run: string): boolean {
  return (run.match(/\d+/g)?.length ?? 0) >= 3 && /[A-Za-z]/.test(run);
}

/** Hides whatever looks like a credential, and the `known` values in plain or quoted spelling. */
export function maskSecrets(text: string, known: Iterable<string> = []): string {
  const spellings = [...known].flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  const secrets = [...new Set([...spellings, ...findSecrets(text)])].filter((s) => s && text.includes(s));
  const pattern = secrets
    .sort((a, b) => b.length - a.length)
    .map((secret) => {
      const escaped = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      // A short password would otherwise blot out parts of ordinary words.
      return secret.length < 8 ? `(?<![\\w-])${escaped}(?![\\w-])` : escaped;
    })
    .join("|");
  const masked = pattern ? text.replace(new RegExp(pattern, "g"), MASK) : text;
  return masked.replace(RANDOM_RUN, (run) => (looksRandom(run) ? MASK : run));
}
