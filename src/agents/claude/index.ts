import { existsSync } from "node:fs";
import { findProgram } from "../../system/programs.ts";
import type { Agent } from "../agent.ts";
import { isFileInUse } from "../presence.ts";
import { ClaudeConfiguration } from "./configuration.ts";
import { dialect, nameProblem, TITLE } from "./dialect.ts";
import { configDirectory, PROJECT_FILE, stateFile } from "./locations.ts";
import { upkeep } from "./upkeep.ts";

export const claude: Agent = {
  id: "claude",
  title: TITLE,
  checkedWith: "The real CLI.",
  scopes: ["local", "project", "user"],
  projectFile: PROJECT_FILE,
  dialect,
  launch: { path: "shell", variables: "inherited", directory: "project" },
  readsStartDirectory: true,
  isInstalled: (host) =>
    existsSync(configDirectory(host)) ||
    !!findProgram("claude", host.env) ||
    isFileInUse(stateFile(host).path, ["hasTrustDialogAccepted", "disabledMcpServers"]),
  projectLists: (host) => [{ file: stateFile(host), key: ["projects"] }],
  nameProblem,
  load: (context) => new ClaudeConfiguration(context),
  upkeep,
  subtraction: { program: "claude", load: () => import("./subtraction.ts") },
  diagnosis: () => import("./diagnosis.ts"),
};
