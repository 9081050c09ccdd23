import { expect, test } from "vitest";
import { serversIn, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const KEPT = "t keeps its tool filter; `mcpctl tools t --reset` lifts it.";
const add = (box, options) => box.mcpctl(`add t ${options} -- node s.js`.split(/ +/));

test.each([
  ["--include-tools read", ""],
  ["--exclude-tools write", ""],
  ["--exclude-tools write -a gemini", "-a gemini"],
  ["--include-tools read --exclude-tools write", "--exclude-tools write"],
])("after `%s`, an add with `%s` keeps the filter, and says how to lift it", async (first, second) => {
  const box = sandbox();
  await add(box, first);
  const before = texts(box);
  expect(await add(box, second)).toMatchObject({ code: 0, stdout: `${KEPT}\nt is already there.\n` });
  expect(texts(box)).toEqual(before);
});

test("an agent that lacked the server gets it with the others' filter", async () => {
  const box = sandbox();
  await add(box, "--include-tools read --exclude-tools write -a gemini");
  expect(await add(box, "")).toMatchObject({ code: 0, stdout: expect.stringContaining(KEPT) });
  expect(serversIn(box, "codex").t).toMatchObject({ enabled_tools: ["read"], disabled_tools: ["write"] });
  expect(await box.json("sync --check")).toMatchObject({ code: 0, changes: [] });
});

test("a rule for the whole server is not passed on with the filter", async () => {
  const box = sandbox({ ".claude/settings.json": { permissions: { deny: ["mcp__t"] } } });
  await add(box, "--include-tools read -a claude");
  expect((await add(box, "")).code).toBe(0);
  expect(serversIn(box, "gemini").t).toEqual({ command: "node", args: ["s.js"], includeTools: ["read"] });
});

test("agents whose filters differ each keep their own", async () => {
  const box = sandbox();
  await add(box, "-a claude,codex");
  await add(box, "--include-tools read -a gemini");
  const before = texts(box);
  expect((await add(box, "")).code).toBe(0);
  expect(texts(box)).toEqual(before);
});

test.each([
  ["--include-tools read", "Replace it with --force; `mcpctl tools t --reset` lifts it."],
  ["", "Replace it with --force."],
])("after `%s`, another filter is a conflict that says so", async (first, wayOut) => {
  const box = sandbox();
  await add(box, first);
  const before = texts(box);
  const { code, stdout } = await add(box, "--include-tools write");
  expect(code).toBe(1);
  expect(stdout).toContain(`Only the tool filter differs, and the old one stays. ${wayOut}`);
  expect(texts(box)).toEqual(before);
  await add(box, "--include-tools write --force");
  expect(serversIn(box, "gemini").t.includeTools).toEqual(["write"]);
});

test("an agent that is named alone gets the filter too, but not for another server", async () => {
  const box = sandbox();
  await add(box, "--exclude-tools write -a claude");
  expect(await add(box, "-a gemini")).toMatchObject({ code: 0, stdout: expect.stringContaining(KEPT) });
  expect(serversIn(box, "gemini").t.excludeTools).toEqual(["write"]);
  await box.mcpctl("add t -a codex -- other");
  expect(serversIn(box, "codex").t.disabled_tools).toBeUndefined();
});

test("the filter of an agent that is not selected is not passed on", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["codex"] } });
  await add(box, "--include-tools read -a gemini");
  await add(box, "");
  expect(serversIn(box, "codex").t.enabled_tools).toBeUndefined();
});
