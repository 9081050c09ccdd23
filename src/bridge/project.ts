import { existsSync, lstatSync } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join, parse, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ancestorsOf } from "../system/git.ts";
import { isWithin, WORKSPACE_NAME } from "./locations.ts";

const MAX_FILE_BYTES = 20 * 1024 * 1024;

const PRIVATE_DIRECTORIES = new Set([".git", ".ssh", ".gnupg", ".aws", WORKSPACE_NAME]);
const SECRET_NAME =
  /^\.env(?:$|[._~-])|\.env$|^oauth_creds\.json$|^\.(?:envrc|netrc|npmrc|pypirc|pgpass|git-credentials)$|^id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?$|\.(?:key|p8|p12|pfx|pk8|ppk|jks|keystore)$/;
const ENV_TEMPLATE = /^\.env\.(?:example|sample|template|dist)$/;
/** A header alone is not a key: code that handles keys names it too. */
const PRIVATE_KEY =
  /BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY[\s\S]{0,300}?[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{50}/;

export type Refusal = "absent" | "outside" | "secret" | "ignored" | "too-large" | "unreadable";

export const REFUSALS: Record<Refusal, string> = {
  absent: "does not exist",
  outside: "is outside the project",
  secret: "may hold secrets",
  ignored: "is excluded by .gitignore or .geminiignore",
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
  const name = part.toLowerCase().replace(/[. ]*(?::.*)?$/, "");
  return PRIVATE_DIRECTORIES.has(name) || (SECRET_NAME.test(name) && !ENV_TEMPLATE.test(name));
}

/** Resolves links as far as the path exists. Rejects on a link that leads nowhere. */
async function realLocation(path: string): Promise<string> {
  const existing = ancestorsOf(path).find((part) => lstatSync(part, { throwIfNoEntry: false })) ?? path;
  return join(await realpath(existing), relative(existing, path));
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
  ) {}

  async read(path: string): Promise<ProjectFile | Refusal> {
    try {
      const found = await this.#admit(path, "file");
      if (typeof found === "string") return found;
      if (!existsSync(found.real)) return "absent";
      const stats = await stat(found.real);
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
    const real = await realLocation(given);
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
    const test = async (directory: string, file: string) =>
      (await this.#rulesIn(join(directory, file))).test(
        this.#nameOf(path, directory) + (kind === "directory" ? "/" : ""),
      );
    const own = await test(this.root, ".geminiignore");
    if (own.ignored || own.unignored) return own.ignored;
    for (const directory of ancestorsOf(dirname(path)).filter((above) => isWithin(this.root, above))) {
      const { ignored, unignored } = await test(directory, ".gitignore");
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
