import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  openSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { ignoring } from "./files.ts";

function withDescriptor<T>(descriptor: number, action: (descriptor: number) => T): T {
  try {
    return action(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Creates a file that has reached the disk. It gets a mode under the umask, or another file's mode and owner. */
export function createDurably(path: string, text: string, like: number | Stats): void {
  withDescriptor(openSync(path, "wx", typeof like === "number" ? like : 0o600), (descriptor) => {
    if (typeof like !== "number") {
      const { uid, gid } = fstatSync(descriptor);
      if (uid !== like.uid || gid !== like.gid) fchownSync(descriptor, like.uid, like.gid);
      // Some file systems have no modes to keep.
      ignoring(["ENOTSUP", "ENOSYS"], () => fchmodSync(descriptor, like.mode & 0o7777));
    }
    writeFileSync(descriptor, text);
    fsyncSync(descriptor);
  });
}

/** Makes a rename in the directory survive a power cut, where the system offers that. */
export function syncDirectory(path: string): void {
  ignoring(["EPERM", "EACCES", "EISDIR", "EINVAL", "ENOTSUP"], () =>
    withDescriptor(openSync(path, "r"), fsyncSync),
  );
}
