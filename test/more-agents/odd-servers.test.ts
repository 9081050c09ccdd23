import { expect, test } from "vitest";
import { oddServers, predictedTools } from "../doctor/odd-servers.ts";
import { sandbox } from "../support/sandbox.ts";
import { cline } from "./cline.ts";
import { copilot } from "./copilot.ts";
import { droid } from "./droid.ts";
import { kilo } from "./kilo.ts";
import { opencode1 } from "./opencode.ts";
import { qwen } from "./qwen.ts";

// Each agent with the servers that doctor is known to misjudge for it.
test.each([
  ["qwen", qwen, ["nameTwice"]],
  ["copilot", copilot, ["nameMissing", "notified200Text"]],
  ["opencode", opencode1, []],
  ["kilo", kilo, []],
  ["cline", cline, ["outputDangling"]],
  ["droid", droid, []],
])(
  "%s gets the tools of odd servers that mcpctl says it does",
  async (id, real, misjudged) => {
    const box = sandbox();
    const remote = Object.entries(await oddServers()).filter(([, { url }]) => url);
    const mcpServers = Object.fromEntries(
      remote.map(([name, server]) => [name, { type: "http", ...server }]),
    );
    await box.mcpctl([
      "add-json",
      JSON.stringify({ mcpServers }),
      "-s",
      "user",
      "-a",
      id,
      "--yes",
      "--allow-secrets",
    ]);
    const names = Object.keys(mcpServers);
    // Qwen gives a remote server five seconds, which is too few for this many on a busy machine.
    if (id === "qwen") {
      const settings = box.data("~/.qwen/settings.json");
      for (const server of Object.values(settings.mcpServers)) server.discoveryTimeoutMs = 60_000;
      box.write("~/.qwen/settings.json", settings);
    }
    // Qwen would otherwise ask its model before every server has answered.
    const offered = await real.tools(box, { env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" } });
    const predicted = await predictedTools(box, names, [id]);

    // Agents respell and shorten names, each in its own way, so the first letters stand for a tool.
    const initials = (tools) => [...new Set(tools.map((tool) => tool.slice(0, 3)))].sort().join();
    const isMisjudged = (name) => {
      const prefix = real.toolName(name, "").toLowerCase();
      const own = offered.filter((tool) => tool.toLowerCase().startsWith(prefix));
      const expected = predicted.filter(([, server]) => server === name).map(([, , tool]) => tool);
      return initials(own.map((tool) => tool.slice(prefix.length))) !== initials(expected);
    };
    expect(names.filter(isMisjudged)).toEqual(misjudged);
  },
  180_000,
);
