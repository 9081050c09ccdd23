import { existsSync } from "node:fs";
import type * as Xattr from "@napi-rs/xattr";
import { type Access, createDurably } from "./durable.ts";

/*
 * A rename puts another file in a file's place, so that one must be given its extended attributes first. Linux keeps
 * access control lists and SELinux labels among them. Node has no call for this, so it takes an optional binary.
 */

const { platform, arch } = process;
/** The library's own search for its binary takes three times as long as loading it, so the usual one is named. */
const USUAL_BINARY = `@napi-rs/xattr-${platform}-${arch}${platform === "linux" ? "-gnu" : ""}`;

/** The system sets these for each file, from its content or from the program that made it. */
const SYSTEMS_OWN = ["security.ima", "security.evm", "com.apple.provenance", "com.apple.decmpfs"];
/** Setting a list also sets the mode, and so could open a file that is being made private. */
const ACCESS_LIST = /^system\./;

let loading: Promise<typeof Xattr | undefined> | undefined;

/** Undefined where there is no binary, as on Windows. */
export function loadAttributeLibrary(): Promise<typeof Xattr | undefined> {
  if (platform === "win32") return Promise.resolve(undefined);
  loading ??= import(USUAL_BINARY).catch(() => import("@napi-rs/xattr")).catch(() => undefined);
  return loading;
}

function namesOn(library: typeof Xattr, path: string): string[] {
  try {
    return library.listAttributesSync(path).filter((name) => !SYSTEMS_OWN.includes(name));
  } catch {
    // Some file systems keep none. The library's errors have no code by which to tell that from another cause.
    return [];
  }
}

/** Gives `copy` the attributes of `original`. False if it cannot be made to have the same. */
function copyAttributes(library: typeof Xattr, original: string, copy: string): boolean {
  try {
    for (const name of new Set([...namesOn(library, original), ...namesOn(library, copy)])) {
      const wanted = library.getAttributeSync(original, name);
      const current = library.getAttributeSync(copy, name);
      if (wanted && current?.equals(wanted)) continue;
      if (!wanted || ACCESS_LIST.test(name)) return false;
      library.setAttributeSync(copy, name, wanted);
    }
    return true;
  } catch {
    return false;
  }
}

/** Creates the file that is to be renamed over `target`. False if it cannot have that file's attributes. */
export async function createSuccessor(
  target: string,
  path: string,
  content: string | Buffer,
  access: Access | number,
): Promise<boolean> {
  const library = existsSync(target) ? await loadAttributeLibrary() : undefined;
  let isAlike = true;
  await createDurably(path, content, access, () => {
    if (library) isAlike = copyAttributes(library, target, path);
    return isAlike;
  });
  return isAlike;
}
