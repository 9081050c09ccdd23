import { hash } from "node:crypto";

export function sha256Of(text: string): string {
  return hash("sha256", text);
}

/** A short name for a text, safe in file names and, at 96 bits, against forgery. */
export function fingerprint(text: string): string {
  return sha256Of(text).slice(0, 24);
}
