import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { crc32 } from "node:zlib";
import { homeOwner } from "../../system/home-owner.ts";

/*
 * A file holds a checksum of all that follows, one line of JSON, and the code of each chunk. V8 does not
 * check the code itself, and crashes on a damaged byte.
 */
const CHECKSUM_BYTES = 4;
const MAX_FILES = 40;
/** Also matches the temporary file of a run that was killed. */
const CACHE_FILE_NAME = /^[0-9a-f]{8}-[a-z-]+\.v8(?:\.\d+)?$/;

export interface CacheContents {
  /** V8's code, by the name of its chunk. */
  readonly code: ReadonlyMap<string, Buffer>;
  /** One for each time that the file was saved, oldest first. */
  readonly kindsOfRun: readonly string[];
  readonly savedAt: number;
}

interface Header extends Omit<CacheContents, "code"> {
  readonly key: string;
  readonly lengths: readonly [chunk: string, bytes: number][];
}

/** On Windows, a user's directories are private by their access lists, which `stat` does not show. */
function isOwn({ uid }: Stats): boolean {
  return process.platform === "win32" || uid === process.geteuid?.();
}

/** Whoever can write the cache can run code as this user. */
function isPrivate(stats: Stats): boolean {
  return process.platform === "win32" || (isOwn(stats) && (stats.mode & 0o022) === 0);
}

function readPrivateFile(path: string): Buffer | undefined {
  // A relative path would lead into whichever project is open.
  if (!isAbsolute(path) || !isPrivate(statSync(dirname(path)))) return undefined;
  const descriptor = openSync(path, "r");
  try {
    return isPrivate(fstatSync(descriptor)) ? readFileSync(descriptor) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined unless the file is private, whole and made for this key. Throws if it cannot be read. */
export function readCacheFile(path: string, key: string): CacheContents | undefined {
  const bytes = readPrivateFile(path);
  if (!bytes || bytes.readUInt32BE() !== crc32(bytes.subarray(CHECKSUM_BYTES))) return undefined;
  let offset = bytes.indexOf("\n", CHECKSUM_BYTES) + 1;
  const header: Header = JSON.parse(bytes.toString("utf8", CHECKSUM_BYTES, offset));
  if (header.key !== key) return undefined;

  const code = new Map<string, Buffer>();
  for (const [chunk, length] of header.lengths) {
    code.set(chunk, bytes.subarray(offset, offset + length));
    offset += length;
  }
  return { code, kindsOfRun: header.kindsOfRun, savedAt: header.savedAt };
}

function encode(key: string, { code, ...rest }: CacheContents): Buffer {
  const header: Header = { key, ...rest, lengths: Array.from(code, ([chunk, data]) => [chunk, data.length]) };
  const line = Buffer.from(`${JSON.stringify(header)}\n`);
  const bytes = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), line, ...code.values()]);
  bytes.writeUInt32BE(crc32(bytes.subarray(CHECKSUM_BYTES)));
  return bytes;
}

function makePrivateDirectory(directory: string): boolean {
  if (!isAbsolute(directory)) return false;
  let nearest = directory;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  // Under sudo, root would otherwise leave directories in a home whose user cannot write to them.
  if (!isOwn(statSync(nearest)) || homeOwner()) return false;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  accessSync(directory, constants.W_OK);
  return isPrivate(statSync(directory));
}

/** Removes the files that were written longest ago, until one more fits. */
function makeRoom(directory: string): void {
  const newestFirst = readdirSync(directory)
    .filter((name) => CACHE_FILE_NAME.test(name))
    .map((name) => join(directory, name))
    .map((path) => ({ path, writtenAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.writtenAt - a.writtenAt);
  for (const { path } of newestFirst.slice(MAX_FILES - 1)) rmSync(path, { force: true });
}

/** Making the contents takes time, so they are asked for only when there is a place for them. */
export function writeCacheFile(path: string, key: string, contents: () => CacheContents): void {
  if (!makePrivateDirectory(dirname(path))) return;
  if (!existsSync(path)) makeRoom(dirname(path));
  // Of two runs at once, the later rename wins. The checksum does the job of an fsync.
  const temporary = `${path}.${process.pid}`;
  try {
    writeFileSync(temporary, encode(key, contents()), { mode: 0o600, flag: "wx" });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
