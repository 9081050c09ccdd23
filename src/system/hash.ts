import { createHash } from "node:crypto";

/** A short name for a text, safe in file names and, at 96 bits, against forgery. */
export function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 24);
}
