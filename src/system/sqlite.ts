import { closeSync, constants, existsSync, fstatSync, openSync, readSync } from "node:fs";

/*
 * Looks up one key in a table of an SQLite file, as https://www.sqlite.org/fileformat.html describes it. Only the
 * pages of that table are read, since the rest of an editor's file can take gigabytes.
 */

const FILE_HEADER_BYTES = 100;
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const INTERIOR_PAGE = 5;
const LEAF_PAGE = 13;
/** The bytes that a column of each type below 12 takes. */
const NUMBER_BYTES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];

/** To open a pipe in the usual way would wait for a writer. */
const WITHOUT_WAITING = constants.O_RDONLY | constants.O_NONBLOCK;

function bytesAt(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, position));
}

function varintAt(bytes: Buffer, start: number): { value: number; end: number } {
  let value = 0;
  for (let at = start; ; at++) {
    const byte = bytes.readUInt8(at);
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return { value, end: at + 1 };
  }
}

/** Each column's bytes. Of a record that is cut short, the later ones are cut short too. */
function columnsOf(record: Buffer): Buffer[] {
  const header = varintAt(record, 0);
  const columns: Buffer[] = [];
  for (let at = header.end, start = header.value; at < header.value; ) {
    const { value: type, end } = varintAt(record, at);
    const length = NUMBER_BYTES[type] ?? Math.floor((type - 12) / 2);
    columns.push(record.subarray(start, start + length));
    start += length;
    at = end;
  }
  return columns;
}

/** Where the write-ahead log has the latest committed version of each page. */
function pagesInLog(log: number, pageSize: number): Map<number, number> {
  const salt = bytesAt(log, 0, LOG_HEADER_BYTES).subarray(16, 24);
  const frames: [page: number, position: number][] = [];
  let committed = 0;
  for (let at = LOG_HEADER_BYTES; ; at += FRAME_HEADER_BYTES + pageSize) {
    const header = bytesAt(log, at, FRAME_HEADER_BYTES);
    // A frame with another salt is left over from before the log last started anew.
    if (header.length < FRAME_HEADER_BYTES || !header.subarray(8, 16).equals(salt)) break;
    frames.push([header.readUInt32BE(0), at + FRAME_HEADER_BYTES]);
    if (header.readUInt32BE(4) > 0) committed = frames.length;
  }
  return new Map(frames.slice(0, committed));
}

interface Row {
  readonly size: number;
  /** The rest of its page, from the row's first byte. */
  readonly bytes: Buffer;
}

class Database {
  private readonly pageSize: number;
  private readonly usableSize: number;
  private readonly logged: Map<number, number>;
  private readonly seen = new Set<number>();

  constructor(
    private readonly file: number,
    private readonly log: number | undefined,
  ) {
    const header = bytesAt(file, 0, FILE_HEADER_BYTES);
    if (header.toString("latin1", 0, 15) !== "SQLite format 3") throw new Error("no SQLite file");
    const size = header.readUInt16BE(16);
    this.pageSize = size === 1 ? 65536 : size;
    this.usableSize = this.pageSize - header.readUInt8(20);
    this.logged = log === undefined ? new Map() : pagesInLog(log, this.pageSize);
  }

  /** The columns of the first row that has this text in a column which stands before its long ones. */
  find(rootPage: number, column: number, text: string): Buffer[] | undefined {
    for (const row of this.rows(rootPage, Buffer.from(text))) {
      if (columnsOf(row.bytes)[column]?.toString() === text) return columnsOf(this.whole(row));
    }
    return undefined;
  }

  private page(number: number): Buffer {
    if (this.seen.has(number)) throw new Error("the pages form a loop");
    this.seen.add(number);
    const position = this.logged.get(number);
    if (this.log !== undefined && position !== undefined) return bytesAt(this.log, position, this.pageSize);
    return bytesAt(this.file, (number - 1) * this.pageSize, this.pageSize);
  }

  /** The rows on the pages that hold `wanted` anywhere. To take every row apart would be several times slower. */
  private *rows(number: number, wanted: Buffer): Generator<Row> {
    const page = this.page(number);
    const header = page.subarray(number === 1 ? FILE_HEADER_BYTES : 0);
    const isLeaf = header[0] === LEAF_PAGE;
    if (!isLeaf && header[0] !== INTERIOR_PAGE) throw new Error("no page of a table");
    if (isLeaf && !page.includes(wanted)) return;
    for (let index = 0; index < header.readUInt16BE(3); index++) {
      const cell = header.readUInt16BE((isLeaf ? 8 : 12) + 2 * index);
      if (isLeaf) {
        const size = varintAt(page, cell);
        const rowId = varintAt(page, size.end);
        yield { size: size.value, bytes: page.subarray(rowId.end) };
      } else yield* this.rows(page.readUInt32BE(cell), wanted);
    }
    if (!isLeaf) yield* this.rows(header.readUInt32BE(8), wanted);
  }

  /** What does not fit in a row's page goes on in a chain of others. */
  private whole({ size, bytes }: Row): Buffer {
    const most = this.usableSize - 35;
    if (size <= most) return bytes.subarray(0, size);
    const least = Math.floor(((this.usableSize - 12) * 32) / 255) - 23;
    const fitting = least + ((size - least) % (this.usableSize - 4));
    const inPage = fitting <= most ? fitting : least;
    const parts = [bytes.subarray(0, inPage)];
    for (let next = bytes.readUInt32BE(inPage); next !== 0; ) {
      const page = this.page(next);
      parts.push(page.subarray(4, this.usableSize));
      next = page.readUInt32BE(0);
    }
    return Buffer.concat(parts).subarray(0, size);
  }
}

/** The text beside `key` in a table of two columns. It takes no lock, and throws if the file makes no sense. */
export function lookUpInSqlite(path: string, table: string, key: string): string | undefined {
  const file = openSync(path, WITHOUT_WAITING);
  let log: number | undefined;
  try {
    // A new database is an empty file.
    const stats = fstatSync(file);
    if (stats.isFile() && stats.size === 0) return undefined;
    log = existsSync(`${path}-wal`) ? openSync(`${path}-wal`, WITHOUT_WAITING) : undefined;
    const database = new Database(file, log);
    // The table on the first page lists the others: type, name, table's name, first page.
    const rootPage = database.find(1, 1, table)?.[3];
    return rootPage && database.find(rootPage.readUIntBE(0, rootPage.length), 0, key)?.[1]?.toString();
  } finally {
    closeSync(file);
    if (log !== undefined) closeSync(log);
  }
}
