import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

/* Copilot CLI reads .mcp.json, and Kilo opencode.json, although this project selects neither. */

const KILO = ".kilo/kilo.json";
const KILO_USER = "~/.config/kilo/kilo.json";
const OFF = { mcp: { s: { enabled: false } } };

async function withServer(files) {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude", "codex", "opencode"] } });
  await box.mcpctl("add s -- node a");
  for (const [file, content] of Object.entries(files)) box.write(file, content);
  return box;
}

const byHandIn = (file) => async (box) => {
  box.write(
    file,
    box.read(file).replace(/"s"|(?<=servers\.)s/, (old) => old.replace("s", "t")),
  );
  return box.json("sync");
};

const WAYS = [
  ["the command", (box) => box.json("rename s t")],
  ["hand in Codex's file", byHandIn(".codex/config.toml")],
  ["hand in .mcp.json", byHandIn(".mcp.json")],
  ["hand in opencode.json", byHandIn("opencode.json")],
];

async function reading(box, id, name) {
  const { servers } = await box.json(`list --agent ${id} --scope project`);
  return servers.find((server) => server.name === name);
}

test.each(WAYS)("the switches of unselected readers follow a rename by %s", async (_way, rename) => {
  const box = await withServer({ [KILO]: OFF });
  await box.mcpctl("disable s --agent copilot");
  const { code, notes } = await rename(box);
  expect([code, notes.filter((note) => note.includes("stays as it is"))]).toEqual([0, []]);
  for (const id of ["copilot", "kilo"]) expect((await reading(box, id, "t")).state, id).toBe("disabled");
  expect(box.data(KILO).mcp).toEqual({ t: { enabled: false } });
  expect((await box.json("sync")).changes).toEqual([]);
});

test.each(WAYS)("an unselected Kilo's rule follows a rename by %s", async (_way, rename) => {
  const box = await withServer({ [KILO]: { permission: { s_drop: "deny" } } });
  expect((await rename(box)).code).toBe(0);
  expect(box.data(KILO).permission).toEqual({ t_drop: "deny" });
});

test.each(WAYS.slice(0, 3))(
  "opencode.json keeps its name if a switch cannot follow a rename by %s",
  async (_way, rename) => {
    const box = await withServer({ [KILO_USER]: OFF });
    expect((await rename(box)).skipped).toMatchObject([{ agent: "opencode", code: "restriction-lost" }]);
    expect((await reading(box, "kilo", "s")).state).toBe("disabled");

    box.write(KILO_USER, { mcp: { ...OFF.mcp, t: { enabled: false } } });
    expect((await rename(box)).skipped).toEqual([]);
    expect((await reading(box, "kilo", "t")).state).toBe("disabled");
  },
);

test("a project's switch follows although the user has a server of the new name", async () => {
  const box = await withServer({
    [KILO]: OFF,
    [KILO_USER]: { mcp: { t: { type: "local", command: ["mine"] } } },
  });
  await box.mcpctl("rename s t");
  expect((await reading(box, "kilo", "t")).state).toBe("disabled");
});

test("a typo in an unselected reader's file stops no rename", async () => {
  const box = await withServer({ [KILO]: "{ oops", ".github/copilot/settings.json": "{ oops" });
  expect(await box.json("rename s t")).toMatchObject({ code: 0, skipped: [] });
});

test("an unselected Qwen whose own entry hid the old name does not get the server twice", async () => {
  const own = { s: { command: "node", args: ["a"], excludeTools: ["drop"] } };
  const box = await withServer({ ".qwen/settings.json": { mcpServers: own } });
  await box.mcpctl("rename s t");
  expect((await box.json("list --agent qwen")).servers.map(({ name }) => name)).toEqual(["s"]);
});
