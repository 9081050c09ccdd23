import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { GEMINI_SETTINGS } from "../support/gemini-api.ts";
import { CONFIG, eventually, processWith, stage } from "./harness.ts";

const lastPrompts = (api) => api.requests.at(-1).prompts.map((prompt) => prompt.replace("Message:\n", ""));

test("connecting offers tools, resources and prompts, and neither starts nor creates anything", async () => {
  const { box, start } = await stage();
  const before = readdirSync(box.root, { recursive: true });
  const { client, children, resource, call } = await start();

  const { tools } = await client.listTools();
  expect(tools.map(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties)])).toEqual([
    ["gemini_chat", "message", "model", "session", "sandbox", "change_mode", "include_meta"],
    ["gemini_reset", "session"],
    ["gemini_fetch_chunk", "cache_key", "chunk_index"],
  ]);
  expect(tools[0].inputSchema.required).toEqual(["message"]);
  expect(tools.map(({ annotations }) => annotations)).toMatchObject([
    { destructiveHint: false, openWorldHint: true },
    { destructiveHint: true },
    { readOnlyHint: true },
  ]);
  const { prompts } = await client.listPrompts();
  expect(prompts.map(({ name }) => name)).toEqual(["review", "explain", "second_opinion"]);
  const { messages } = await client.getPrompt({ name: "review", arguments: { subject: "@src" } });
  expect(messages[0].content.text).toMatch(/gemini_chat.*\n\n@src$/);
  expect(await resource("sessions")).toEqual({ sessions: [] });
  expect(await resource("config")).toMatchObject({ file_access: true, timeout: 300, project: box.project });
  expect((await call("gemini_reset")).text).toBe("Forgot 0 conversations.");

  expect(children()).toEqual([]);
  expect(readdirSync(box.root, { recursive: true })).toEqual(before);
});

test("conversations are independent, outlive the bridge and can be reset", async () => {
  const { box, api, start } = await stage();
  const first = await start();
  expect((await first.chat("apples")).text).toBe("echo: apples");
  await first.chat("pears", { session: "Other one" });
  await first.chat("plums");
  expect(lastPrompts(api)).toEqual(["apples", "plums"]);
  expect(first.children()).toHaveLength(1);
  expect(first.protocolErrors).toEqual([]);
  await first.client.close();

  const { chat, call, resource } = await start();
  await chat("figs");
  expect(lastPrompts(api)).toEqual(["apples", "plums", "figs"]);
  expect((await resource("sessions")).sessions).toMatchObject([
    { name: "Other one", turns: 1 },
    { name: "default", turns: 3 },
  ]);

  await call("gemini_reset", { session: "default" });
  await chat("dates");
  expect(lastPrompts(api)).toEqual(["dates"]);
  await chat("limes", { session: "Other one" });
  expect(lastPrompts(api)).toEqual(["pears", "limes"]);
  expect((await call("gemini_reset")).text).toBe("Forgot 2 conversations.");
  expect(await resource("sessions")).toEqual({ sessions: [] });

  await chat("kiwis");
  expect((await box.run("git", ["status", "--porcelain"])).stdout).toBe("");
  expect(box.data(CONFIG)).toMatchObject({ file_access: true, fallback_models: ["flash"] });
  expect(box.data("~/.gemini/settings.json")).toEqual(GEMINI_SETTINGS);
});

test("calls on one name queue, also across bridges, while other names go on", async () => {
  const { api, start } = await stage();
  const [a, b] = [await start(), await start()];
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  api.reply = ({ prompt }) => (prompt.endsWith("one") ? held : "ok");

  const one = a.chat("one");
  await eventually(() => expect(api.received()).toContain("one"));
  const queued = [b.chat("two"), b.chat("three")];
  await Promise.all([a.chat("aside", { session: "x" }), b.chat("aside", { session: "y" })]);
  expect(api.requests.filter(({ prompt }) => /two|three/.test(prompt))).toEqual([]);

  release("ok");
  await Promise.all([one, ...queued]);
  await a.chat("four");
  expect(lastPrompts(api)).toEqual(["one", "two", "three", "four"]);
});

test("a conversation goes on from its transcript when Gemini CLI has dropped the session", async () => {
  const { box, api, start } = await stage();
  const first = await start();
  await first.chat("the word is quince");
  await first.client.close();
  rmSync(box.path("~/.gemini/tmp"), { recursive: true });

  const { chat } = await start();
  expect((await chat("which word?")).text).toMatch(/^echo: which word\?\n\n\[Gemini CLI could not reopen/);
  expect(api.requests.at(-1).prompt).toContain("echo: the word is quince");
  await chat("thanks");
  expect(lastPrompts(api).at(-1)).toBe("thanks");
});

test("an answer says when Gemini was given only the end of a long conversation", async () => {
  const transcript = [{ number: 7, message: "earlier", answer: "yes", fileAccess: true }];
  const { start } = await stage({
    ".gemini-mcp/sessions/default/conversation.json": {
      version: 1,
      name: "default",
      updated: "",
      transcript,
    },
  });
  const { chat } = await start();
  expect((await chat("a")).text).toBe(
    "echo: a\n\n[The conversation is long, so Gemini was given it from turn 7.]",
  );
  expect((await chat("b")).text).toBe("echo: b");
});

test("the model is the call's, else the config's, else automatic", async () => {
  const { box, api, start } = await stage({
    [CONFIG]: { model: "gemini-2.5-pro", system_prompt: "Be a poet." },
  });
  const { chat } = await start();
  expect((await chat("a", { include_meta: true })).text).toBe(
    "echo: a\n\n[model: gemini-2.5-pro; tokens: 120 in, 30 out]",
  );
  await chat("b", { model: "gemini-9-pro" });
  expect(api.requests.map(({ model }) => model)).toEqual(["gemini-2.5-pro", "gemini-9-pro"]);
  expect(api.requests[0].system).toMatch(/^Be a poet\./);

  box.write(CONFIG, { system_prompt: "Be a poet.", timeout: "soon" });
  expect((await chat("c")).text).toMatch(/^echo: c\n\n\[.*config\.json: "timeout" must be a number/);
  expect(api.requests[2].isRouting).toBe(true);

  box.write(CONFIG, { system_prompt: "Be a judge." });
  await chat("d");
  expect(api.requests.at(-1).system).toMatch(/^Be a judge\./);
  expect(lastPrompts(api)).toEqual(["a", "b", "c", "d"]);
});

test("prewarm starts Gemini before the first call, which then uses it", async () => {
  const { start } = await stage({ [CONFIG]: { prewarm: true } });
  const { chat, children } = await start();
  const [{ pid }] = children();
  await chat("hello");
  expect(children()).toMatchObject([{ pid }]);
});

test("500 turns in 50 conversations: no answer goes astray, and memory stays bounded", async () => {
  const { api, start } = await stage({ [CONFIG]: { model: "flash" } });
  const { chat, children, pid } = await start();
  api.reply = ({ prompts }) => prompts.map((prompt) => prompt.split("\n").at(-1)).join(" ");
  const names = Array.from({ length: 50 }, (_, index) => `c${index}`);
  const megabytes = [];
  for (let round = 1; round <= 10; round++) {
    const answers = await Promise.all(names.map((session) => chat(`${session}.${round}`, { session })));
    const histories = names.map((name) => Array.from({ length: round }, (_, turn) => `${name}.${turn + 1}`));
    expect(answers.map(({ text }) => text)).toEqual(histories.map((history) => history.join(" ")));
    megabytes.push([processWith(pid), ...children()].reduce((sum, entry) => sum + entry.megabytes, 0));
    api.requests.length = 0;
  }
  expect(Math.max(...megabytes)).toBeLessThan(1000);

  // More sessions than one Gemini CLI may hold: it is replaced, and the first conversation moves over.
  const [worn] = children();
  for (let extra = 0; extra < 11; extra++) await chat("hello", { session: `extra${extra}` });
  await eventually(() => expect(processWith(worn.pid)).toBeUndefined());
  expect((await chat("c0.11", { session: "c0" })).text).toMatch(/^c0\.1 c0\.2 .* c0\.10 c0\.11$/);
});
