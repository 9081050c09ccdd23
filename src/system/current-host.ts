import { homedir } from "node:os";
import type { Host } from "../model/host.ts";

export function currentHost(script: string): Host {
  return {
    home: homedir(),
    cwd: process.cwd(),
    env: process.env,
    platform: process.platform,
    systemRoot: process.platform === "win32" ? `${process.env.SystemDrive ?? "C:"}\\` : "/",
    program: { node: process.execPath, script },
  };
}
