import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// npm runs this for a global install from git or a folder without installing the build tools first.
if (!existsSync(new URL("../node_modules/rolldown", import.meta.url))) {
  execSync("npm ci --global=false --dry-run=false --ignore-scripts --include=dev --no-audit --no-fund", {
    stdio: ["ignore", 2, 2],
  });
}
await import("./build.js");
