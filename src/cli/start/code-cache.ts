import { statSync } from "node:fs";
import { join } from "node:path";
import type { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { type CacheContents, readCacheFile, writeCacheFile } from "./cache-file.ts";

/** A hash of all chunks, which the build fills in. */
declare const BUILD_HASH: string;

/** What a command does also depends on the user's files, so even a known kind of run saves once a day. */
const RENEW_AFTER_MS = 24 * 60 * 60 * 1000;
/** A first run is seldom typical. The first sync, for one, only records what it finds. */
const SAVES_PER_KIND = 2;
const MAX_KINDS_OF_RUN = 100;

const shortHash = (parts: unknown[]): string => crc32(JSON.stringify(parts)).toString(16).padStart(8, "0");

/** V8 takes the code of another Node release for its own and crashes, so nothing here may differ. */
function exactKey(flags: unknown[]): string {
  const { version, versions, platform, arch, execPath } = process;
  // Two builds of one version can differ too.
  const { size, mtimeMs } = statSync(execPath);
  return JSON.stringify([BUILD_HASH, version, versions.v8, platform, arch, size, mtimeMs, flags]);
}

/**
 * The code that V8 compiled in earlier runs of one command. V8 compiles a function when it is first
 * called, so the cache grows as the command is used in new ways. No failure of it reaches the user.
 */
export class CodeCache {
  private readonly scripts = new Map<string, Script>();
  private readonly file?: { path: string; key: string };
  private readonly saved?: CacheContents;

  constructor(
    directory: string,
    private readonly args: readonly string[],
  ) {
    const command = /^[a-z-]{1,20}$/.exec(args[0] ?? "")?.[0] ?? "other";
    const flags = [process.execArgv, process.env.NODE_OPTIONS];
    // An upgrade replaces its own files, while two installations or two Nodes keep theirs apart.
    const installation = shortHash([__dirname, process.execPath, flags]);
    try {
      this.file = { path: join(directory, `${installation}-${command}.v8`), key: exactKey(flags) };
      this.saved = readCacheFile(this.file.path, this.file.key);
    } catch {
      // The chunks are compiled from source.
    }
  }

  codeOf(chunk: string): Buffer | undefined {
    return this.saved?.code.get(chunk);
  }

  track(chunk: string, script: Script): void {
    this.scripts.set(chunk, script);
  }

  /** Writes the cache, unless it already holds what a run like this one needs. */
  save(): void {
    const kind = this.kindOfRun();
    if (!this.file || this.covers(kind)) return;
    try {
      writeCacheFile(this.file.path, this.file.key, () => this.contentsWith(kind));
    } catch {
      // The next run compiles from source again.
    }
  }

  /** V8 does not tell whether it compiled anything new. Runs that agree in these ran much the same code. */
  private kindOfRun(): string {
    const options = this.args.flatMap((arg) => /^--[a-z-]+|^-[a-z]/i.exec(arg) ?? []);
    return shortHash([options, [...this.scripts.keys()].sort(), process.exitCode]);
  }

  private covers(kind: string): boolean {
    if (!this.saved || this.savesOf(kind) < SAVES_PER_KIND) return false;
    const wasRejected = [...this.scripts.values()].some((script) => script.cachedDataRejected);
    return !wasRejected && Date.now() - this.saved.savedAt < RENEW_AFTER_MS;
  }

  private savesOf(kind: string): number {
    return this.saved?.kindsOfRun.filter((each) => each === kind).length ?? 0;
  }

  private contentsWith(kind: string): CacheContents {
    const code = new Map(this.saved?.code);
    // A script's data holds the functions that came from the cache, and those compiled since.
    for (const [chunk, script] of this.scripts) code.set(chunk, script.createCachedData());
    const kindsOfRun = [...(this.saved?.kindsOfRun ?? []), kind].slice(-MAX_KINDS_OF_RUN);
    return { code, kindsOfRun, savedAt: Date.now() };
  }
}
