import { statSync } from "node:fs";

/** Undefined when there is nothing at the path, or it cannot be reached. */
export function kindOf(path: string): "directory" | "file" | undefined {
  try {
    return statSync(path).isDirectory() ? "directory" : "file";
  } catch {
    return undefined;
  }
}
