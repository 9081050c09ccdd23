import { chmodSync } from "node:fs";
import { vi } from "vitest";
import { browse } from "../support/oauth-server.ts";
import { inTerminal, KEYS } from "../support/terminal.ts";
import { chatModel, installed, NO_NETWORK, run } from "./driving.ts";

const PROVIDER = "openai-compatible";

function offline(box) {
  box.write("../cline-settings.json", { telemetryOptOut: true, autoUpdateEnabled: false });
  return {
    ...NO_NETWORK,
    CLINE_PROVIDER_SETTINGS_PATH: box.path("../cline-providers.json"),
    CLINE_GLOBAL_SETTINGS_PATH: box.path("../cline-settings.json"),
    // Any other backend is a daemon that outlives the run.
    CLINE_SESSION_BACKEND_MODE: "local",
    CLINE_NO_AUTO_UPDATE: "1",
    CLINE_TELEMETRY_DISABLED: "1",
  };
}

export const cline = {
  async tools(box, { env, cwd } = {}) {
    const model = await chatModel();
    const settings = { provider: PROVIDER, apiKey: "none", model: "stand-in", baseUrl: model.url };
    box.write("../cline-providers.json", {
      version: 1,
      lastUsedProvider: PROVIDER,
      providers: { [PROVIDER]: { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" } },
    });
    // With approval on, Cline asks the model again until it calls a tool.
    const args = ["--auto-approve", "false", "say hello"];
    const { stderr } = await run(box, installed(".bin/cline"), args, {
      env: { ...offline(box), ...env },
      cwd,
    });
    if (model.tools.size === 0) throw new Error(`Cline asked its model nothing: ${stderr}`);
    // A name that Cline had to change ends in a hash.
    const names = [...model.tools].map((name) => name.replace(/_[0-9a-f]{8}$/, ""));
    return names.filter((name) => name.includes("__")).sort();
  },

  add(box, name) {
    return run(box, installed(".bin/cline"), ["mcp", "add", name, "--yes", "--", "node"], {
      env: offline(box),
    });
  },

  /** Logs in to the first remote server. Only the menu of `cline mcp` does that. */
  async logIn(box) {
    box.write("../page", "");
    box.write("../bin/xdg-open", `#!/bin/sh\necho "$1" > "${box.path("../page")}"\n`);
    chmodSync(box.path("../bin/xdg-open"), 0o755);
    const menu = inTerminal(box, [installed(".bin/cline"), "mcp"], { env: offline(box) });
    for (const item of ["List", "Add", "Edit", "Enable"]) await menu.answer(`● ${item}`, KEYS.down);
    await menu.answer("● Authorize", KEYS.enter);
    await menu.answer("Select remote server", KEYS.enter);
    await vi.waitUntil(() => box.read("../page").endsWith("\n"), { timeout: 20_000 });
    await browse(box.read("../page"));
    await menu.see("authorization completed");
    await menu.answer("● List", KEYS.ctrlC);
    await menu.finished();
  },

  toolName: (server, tool) => `${server}__${tool.replaceAll(".", "_")}`,
};
