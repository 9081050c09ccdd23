import { expect, test } from "vitest";
import { testBridge, testFidelity } from "../support/fidelity.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording } from "../support/servers.ts";
import { kilo } from "./kilo.ts";
import { local, opencode1, statesIn } from "./opencode.ts";

function writeOwn(box, { origin }) {
  box.write("kilo.json", {
    mcp: {
      own: { ...local(box, "own", ["$word"]), env: { GIVEN_TEXT: "pa$word ${word}" }, cwd: "sub" },
      stream: { type: "remote", url: `${origin}/stream/sse`, headers: { "X-Given-Text": "a" } },
      only: local(box, "only"),
    },
    permission: { "only_*": "deny", only_read: "allow" },
  });
  return ["own", "stream", "only"];
}

testFidelity({ id: "kilo", real: kilo, writeOwn });
testBridge({ id: "kilo", real: kilo });

const env = { MY_TOKEN: "t0ken" };
const selecting = () => sandbox({ ".mcpctl.json": { agents: ["claude", "opencode", "kilo"] } });

test("one entry in opencode.json serves Kilo and OpenCode, and a user's reference is native", async () => {
  const box = selecting();
  const entry = { ...recorder(box, "shared"), env: { GIVEN: "${MY_TOKEN}" } };
  box.write(".mcp.json", { mcpServers: { shared: entry } });
  await box.mcpctl("sync");
  const { command, args } = recorder(box, "mine");
  await box.mcpctl([
    "add",
    "mine",
    "-s",
    "user",
    "-a",
    "kilo",
    "-e",
    "GIVEN=${MY_TOKEN}",
    "--",
    command,
    ...args,
  ]);

  expect(box.exists("kilo.json")).toBe(false);
  expect(await kilo.connected(box, { env })).toEqual(["mine", "shared"]);
  expect(["mine", "shared"].map((name) => recording(box, name).env.GIVEN)).toEqual(["t0ken", "t0ken"]);
  expect(await opencode1.connected(box, { env })).toEqual(["shared"]);
});

test.each([
  ["{env:…}", (box) => ({ t: { ...local(box, "t"), environment: { GIVEN: "{env:MY_TOKEN}" } } })],
  ["mcp.servers", (box) => ({ servers: { t: local(box, "t") } })],
])("it drops an opencode.json with %s, and sync gives it the servers", async (_what, cause) => {
  const box = selecting();
  box.write("opencode.json", { mcp: { s: local(box, "s"), ...cause(box) } });
  expect(await kilo.connected(box, { env })).toEqual([]);

  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(await kilo.connected(box, { env })).toEqual(["s", "t"]);
});

test("an invalid entry costs its file's servers, and a reference in a header only its own", async () => {
  const box = selecting();
  const header = { type: "remote", url: "http://127.0.0.1:1/mcp", headers: { A: "{env:MY_TOKEN}" } };
  box.write("kilo.json", { mcp: { lost: local(box, "lost"), bad: { command: "node" } } });
  box.write("opencode.json", {
    mcp: { kept: local(box, "kept"), header, off: { command: "node", enabled: true } },
  });

  const invalid = { bad: "invalid", header: "invalid", off: "invalid" };
  expect(await statesIn(box, "kilo")).toEqual({ lost: "unloaded", kept: "active", ...invalid });
  expect(await kilo.connected(box, { env })).toEqual(["kept"]);
  await box.mcpctl("sync");
  expect(await statesIn(box, "kilo")).toMatchObject({ header: "active" });
});

test("a pin keeps a server of opencode.json from Kilo, even one that says it is enabled", async () => {
  const box = selecting();
  box.write("opencode.json", { mcp: { s: { ...local(box, "s"), enabled: true }, t: local(box, "t") } });
  expect((await box.mcpctl("pin s --agent opencode")).code).toBe(0);
  expect(await kilo.connected(box)).toEqual(["t"]);
  expect(await opencode1.connected(box)).toEqual(["s", "t"]);

  await box.mcpctl("unpin s");
  expect(await kilo.connected(box)).toEqual(["s", "t"]);
});

test("a pin's switch does no harm once its server has been deleted by hand", async () => {
  const box = selecting();
  box.write("opencode.json", { mcp: { s: local(box, "s") } });
  await box.mcpctl("pin s --agent opencode");
  box.write("opencode.json", {});
  box.write(".kilo/kilo.json", { mcp: { ...box.data(".kilo/kilo.json").mcp, own: local(box, "own") } });
  expect(await kilo.connected(box)).toEqual(["own"]);
});
