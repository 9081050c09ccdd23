import { existsSync, statSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { dirname, join, parse, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ignoring, targetOf } from "../store/files.ts";
import { ancestorsOf } from "../system/git.ts";
import { isWithin, WORKSPACE_NAME } from "./locations.ts";

const MAX_FILE_BYTES = 20 * 1024 * 1024;

const SECRET_NAMES = new Set([
  ...[".git", ".ssh", ".gnupg", ".aws", WORKSPACE_NAME],
  ...[".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", "oauth_creds.json"],
]);
const ENV_FILE =
  /^\.(?:env|envrc|flaskenv|dev\.vars)(?![a-z])|\.env$|(?:^|\.)env\.(?:local|dev|development|test|staging|prod|production)$/;
const ENV_TEMPLATE = /^\.env\.(?:example|sample|template|dist)$/;
const KEY_FILE = /^id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?$|\.(?:key|p8|p12|pfx|pk8|ppk|jks|keystore)$/;
/** What editors, file managers and people add to the name of a copy. */
const COPY_MARKS = /^\.?#|(?:[~#]| copy| \(\d+\)|[. ]\d+|\.(?:bak|backup|old|orig|save|sw[op]|tmp|txt))+$/g;
/** A header alone is not a key: code that handles keys names it too. The last form is PEM in base64. */
const PRIVATE_KEY =
  /BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY[\s\S]{0,300}?[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{50}|LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,24}(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)/;

type Refusal = "absent" | "outside" | "secret" | "ignored" | "too-large" | "unreadable";

export const REFUSALS: Record<Refusal, string> = {
  absent: "does not exist",
  outside: "is outside the project",
  secret: "may hold secrets",
  ignored: "is ignored by git or .geminiignore",
  "too-large": "is larger than 20 MB",
  unreadable: "is not a readable file",
};

export interface ProjectFile {
  /** From the project root, with forward slashes. */
  readonly name: string;
  readonly bytes: Buffer;
  readonly mode: number;
}

function isSecretName(part: string): boolean {
  // Windows opens the same file whatever its case, trailing dots or stream suffix.
  const name = part
    .toLowerCase()
    .replace(/[. ]*(?::.*)?$/, "")
    .replace(COPY_MARKS, "");
  return SECRET_NAMES.has(name) || KEY_FILE.test(name) || (ENV_FILE.test(name) && !ENV_TEMPLATE.test(name));
}

/**
 * The one gate between the disk and the model: attachments, Gemini's own reads and the sandbox's
 * copy all pass through `read`. It remembers ignore rules, so each request makes its own.
 */
export class Project {
  readonly #rules = new Map<string, Promise<Ignore>>();

  constructor(
    readonly root: string,
    /** The bridge's own directories, which may lie inside the project under any name. */
    private readonly hidden: readonly string[],
    /** The directories above the root whose ignore rules apply too, nearest first. */
    private readonly enclosing: readonly string[] = [],
  ) {}

  async read(path: string): Promise<ProjectFile | Refusal> {
    try {
      const found = await this.#admit(path, "file");
      if (typeof found === "string") return found;
      const stats = ignoring(["ENOENT"], () => statSync(found.real));
      if (!stats) return "absent";
      if (!stats.isFile()) return "unreadable";
      if (stats.size > MAX_FILE_BYTES) return "too-large";
      const bytes = await readFile(found.real);
      // Without its zero bytes, a key saved as UTF-16 reads like any other.
      if (PRIVATE_KEY.test(bytes.toString("latin1").replaceAll("\0", ""))) return "secret";
      return { name: this.#nameOf(found.real), bytes, mode: stats.mode };
    } catch {
      return "unreadable";
    }
  }

  /** The files below a directory that `read` admits. Links are left out. */
  async *filesIn(directory: string): AsyncGenerator<ProjectFile> {
    const found = await this.#admit(directory, "directory");
    if (typeof found === "string") return;
    const entries = await readdir(found.real, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(found.real, entry.name);
      if (entry.isDirectory() && entry.name !== "node_modules") yield* this.filesIn(path);
      const file = entry.isFile() && (await this.read(path));
      if (typeof file === "object") yield file;
    }
  }

  async #admit(path: string, kind: "file" | "directory"): Promise<{ real: string } | Refusal> {
    const given = resolve(this.root, path);
    // Merely looking at a Windows network path would contact its host.
    if (parse(given).root.toLowerCase() !== parse(this.root).root.toLowerCase()) return "outside";
    const real = targetOf(given);
    if (!isWithin(this.root, real)) return "outside";
    const parts = [given, real].flatMap((spelling) => this.#nameOf(spelling).split("/"));
    const isHidden = this.hidden.some((own) => isWithin(own, real) && !isWithin(own, this.root));
    if (isHidden || parts.some(isSecretName)) return "secret";
    return (await this.#isIgnored(real, kind)) ? "ignored" : { real };
  }

  #nameOf(path: string, from = this.root): string {
    return relative(from, path).replaceAll(sep, "/");
  }

  /** As in git, the nearest file with a matching rule decides, and an ignored directory hides all below. */
  async #isIgnored(path: string, kind: "file" | "directory"): Promise<boolean> {
    if (relative(this.root, path) === "") return false;
    if (await this.#isIgnored(dirname(path), "directory")) return true;
    const inside = ancestorsOf(dirname(path)).filter((above) => isWithin(this.root, above));
    const sources = [
      ...[this.root, ...this.enclosing].map((directory) => ({ directory, file: ".geminiignore" })),
      ...[...inside, ...this.enclosing].map((directory) => ({ directory, file: ".gitignore" })),
      { directory: this.enclosing.at(-1) ?? this.root, file: ".git/info/exclude" },
    ];
    for (const { directory, file } of sources) {
      const name = this.#nameOf(path, directory) + (kind === "directory" ? "/" : "");
      const { ignored, unignored } = (await this.#rulesIn(join(directory, file))).test(name);
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  #rulesIn(file: string): Promise<Ignore> {
    const load = async () => {
      const isFile = existsSync(file) && (await stat(file)).isFile();
      return ignore({ allowRelativePaths: true }).add(isFile ? await readFile(file, "utf8") : "");
    };
    const rules = this.#rules.get(file) ?? load();
    this.#rules.set(file, rules);
    return rules;
  }
}

/** A file's text, unless it is binary. */
export function textOf({ bytes }: ProjectFile): string | undefined {
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const text = new TextDecoder(isUtf16 ? "utf-16le" : "utf-8").decode(bytes);
  return text.includes("\0") ? undefined : text;
}
