import { chatModel, installed, run } from "./driving.ts";

const PROGRAM = installed("@factory/cli-linux-x64/bin/droid");

const QUIET = { FACTORY_DROID_AUTO_UPDATE_ENABLED: "false", FACTORY_OTEL_ENABLED: "false" };

export const droid = {
  command: (box, args) => run(box, PROGRAM, args, { env: QUIET }),

  async tools(box, { env, cwd, args: first = [] } = {}) {
    const args = [...first, "exec", "--list-tools", "--output-format", "json"];
    const { stdout } = await run(box, PROGRAM, args, { env: { ...QUIET, ...env }, cwd });
    const names = JSON.parse(stdout).map(({ llmId }) => llmId);
    return names.filter((name) => name.includes("___")).sort();
  },

  /** One session whose model calls these tools. A model of the user's own needs no account. */
  async call(box, calls) {
    const { url: baseUrl } = await chatModel(calls);
    const model = { model: "stand-in", baseUrl, apiKey: "none", provider: "generic-chat-completion-api" };
    box.write("~/.factory/settings.json", { customModels: [model] });
    await run(box, PROGRAM, ["exec", "--model", "custom:stand-in", "--auto", "high", "hi"], { env: QUIET });
  },

  toolName: (server, tool) => `${server}___${tool.replaceAll(".", "_")}`,
};
