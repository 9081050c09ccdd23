import { expect, test } from "vitest";
import { brief, trustedSandbox } from "./support.ts";

async function withBridge() {
  const box = trustedSandbox();
  await box.mcpctl("add gemini", { env: { GEMINI_API_KEY: "the author's" } });
  return box;
}

test("the bridge is healthy on a teammate's machine, where the forwarded variables are not set", async () => {
  expect(brief(await (await withBridge()).json("doctor"))).toEqual([]);
});

test("a missing Gemini CLI is one warning", async () => {
  const box = await withBridge();
  const { code, stdout } = await box.mcpctl("doctor", { env: { PATH: box.bin } });
  expect([code, stdout.match(/warning bridge-gemini-missing/g)?.length]).toEqual([0, 1]);
});

test("an invalid configuration of the bridge is found in its own file", async () => {
  const box = await withBridge();
  box.write(".gemini-mcp/config.json", "{\n  broken\n}");
  const { code, findings } = await box.json("doctor -a claude");
  expect([code, findings]).toMatchObject([
    1,
    [{ rule: "bridge-config-invalid", file: box.path(".gemini-mcp/config.json"), line: 2 }],
  ]);
});
