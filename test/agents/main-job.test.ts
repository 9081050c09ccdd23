import { expect, onTestFinished, test } from "vitest";
import { REAL_AGENTS } from "../support/agents.ts";
import { GEMINI_SETTINGS, startGeminiApi } from "../support/gemini-api.ts";
import { sandbox } from "../support/sandbox.ts";

test("add, sync and doctor give three real agents a bridge that answers through the real Gemini CLI", async () => {
  const box = sandbox({ "~/.gemini/settings.json": GEMINI_SETTINGS });
  const api = await startGeminiApi();
  onTestFinished(() => api.close());
  const options = { env: api.env };

  for (const command of ["add gemini --agent claude --scope project", "sync", "doctor --strict"]) {
    const { code, stdout, stderr } = await box.mcpctl(command, options);
    expect(code, `${command}: ${stdout}${stderr}`).toBe(0);
  }

  for (const [id, agent] of Object.entries(REAL_AGENTS)) {
    agent.trust(box);
    expect(await agent.list(box, options), id).toEqual({ gemini: "connected" });
  }
  expect((await box.mcpctl("doctor", options)).stdout).toBe("1 server checked, 1 answered: no problems.\n");

  const result = await REAL_AGENTS.codex.call(box, "gemini", "gemini_chat", { message: "ping" }, options);
  expect(result.content[0].text).toContain("echo: ping");
  expect(api.requests.at(-1)).toMatchObject({ key: api.env.GEMINI_API_KEY });
});
