import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { findProgram } from "../../system/programs.ts";
import type { Agent } from "../agent.ts";
import { isFolderInUse } from "../presence.ts";
import { CodexConfiguration } from "./configuration.ts";
import { dialect, nameProblem, TITLE } from "./dialect.ts";
import { PROJECT_FILE, userPath } from "./locations.ts";

export const codex: Agent = {
  id: "codex",
  title: TITLE,
  checkedWith: "The real CLI.",
  scopes: ["project", "user"],
  projectFile: PROJECT_FILE,
  dialect,
  launch: { path: "shell", variables: "forwarded", directory: "project" },
  isInstalled(host) {
    const path = userPath(host, "config.toml");
    const isInUse = existsSync(path) && isFolderInUse(dirname(path), { "config.toml": ["trust_level"] });
    return isInUse || !!findProgram("codex", host.env);
  },
  projectLists: (host) => [
    { file: { path: userPath(host, "config.toml"), format: "toml" }, key: ["projects"] },
  ],
  nameProblem,
  load: (context) => new CodexConfiguration(context),
  subtraction: { program: "codex", load: () => import("./subtraction.ts") },
  diagnosis: () => import("./diagnosis.ts"),
};
