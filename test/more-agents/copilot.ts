import { join } from "node:path";
import { REPOSITORY } from "../support/sandbox.ts";
import { chatModel, installed, run } from "./driving.ts";

const PROGRAM = installed("@github/copilot-linux-x64/copilot");

const QUIET = {
  COPILOT_OFFLINE: "true",
  COPILOT_AUTO_UPDATE: "false",
  // Each new home would unpack 235 MB.
  COPILOT_PKG_CACHE_HOME: join(REPOSITORY, "node_modules/.cache/copilot"),
};

export const copilot = {
  needsTrust: true,
  command: (box, args) => run(box, PROGRAM, args, { env: QUIET }),
  toolName: (server, tool) => `${server}-${tool}`.replace(/[^\w-]/g, "-"),

  /** The tools that one session offers to its model, under the trust that is saved. The model makes `calls`. */
  async tools(box, { env, cwd, args = [], calls } = {}) {
    const model = await chatModel(calls);
    const provider = { COPILOT_MODEL: "stand-in", COPILOT_PROVIDER_BASE_URL: model.url };
    await run(box, PROGRAM, [...args, "-p", "hi", "--output-format", "json"], {
      cwd,
      env: { ...QUIET, ...provider, ...env },
    });
    if (model.tools.size === 0) throw new Error("Copilot asked its model nothing");
    return [...model.tools];
  },
};
