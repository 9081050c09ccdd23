import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { fingerprint } from "../../src/system/hash.ts";
import { AGENT_IDS, FILES, serversIn, setServers } from "../support/configs.ts";
import { commit } from "../support/git.ts";
import { fixture, sandbox } from "../support/sandbox.ts";

/** Puts a base that version 0.1.0 wrote where that version would look for it. */
function withReleasedBase(box, scope, place) {
  const base = readFileSync(fixture(`released/bases/${scope}.json`));
  box.write(`~/.local/state/mcpctl/bases/${scope}-${fingerprint(place)}.json`, base);
}

test.each([
  ["outside git", () => {}],
  ["in a repository", commit],
])(
  "a project's base of version 1 still tells of an edit, a lag and a deletion %s",
  async (_where, prepare) => {
    const box = sandbox({ ".claude/settings.json": { permissions: { deny: ["mcp__s__drop"] } } });
    const s = (version, more) => ({ command: "srv", args: [version], env: { A: "1" }, ...more });
    const gone = { command: "other" };
    setServers(box, "claude", { s: s("v2"), gone });
    setServers(box, "gemini", { s: s("v2", { excludeTools: ["drop"] }), gone });
    setServers(box, "codex", { s: s("v1", { disabled_tools: ["drop"] }), gone });
    prepare(box);
    withReleasedBase(box, "project", box.project);
    setServers(box, "claude", { s: s("v2", { env: {} }) });

    const { code, skipped } = await box.json("sync");
    expect([code, skipped.map(({ name }) => name)]).toEqual([0, ["gone", "gone"]]);
    for (const id of AGENT_IDS) expect(serversIn(box, id).s.args, id).toEqual(["v2"]);
    expect(serversIn(box, "codex").s.env).toBeUndefined();
    expect((await box.json("sync --prune")).changes).toHaveLength(2);
  },
);

test("a user's base of version 1 still tells of a deletion, and that user scope has been synced", async () => {
  const box = sandbox();
  const mine = (version) => ({ command: "mine", args: [version] });
  const native = { command: "native" };
  setServers(box, "claude", { mine: mine("v2"), native }, "user");
  setServers(box, "gemini", { mine: mine("v1") }, "user");
  setServers(box, "codex", { mine: mine("v1"), native }, "user");
  withReleasedBase(box, "user", AGENT_IDS.map((id) => box.path(FILES.user[id])).join("\n"));

  const { changes, skipped } = await box.json("sync");
  expect(changes.map(({ action, name }) => `${action} ${name}`)).toEqual(["update mine", "update mine"]);
  expect(skipped[0]).toMatchObject({
    name: "native",
    reason: expect.stringContaining("deleted from Gemini CLI"),
  });

  await box.mcpctl("sync --prune");
  const { stdout } = await box.run("sh", ["-c", "cat ~/.local/state/mcpctl/bases/*"]);
  expect(stdout).not.toContain(fingerprint(JSON.stringify(["mine"])));
});

test.each([
  ["a sync had copied", "sync", 1],
  ["the user had only added", "add mine", 0],
])("user scope after an upgrade, with a server that %s", async (_how, title, code) => {
  const box = sandbox();
  await box.mcpctl("add mine --scope user -- mine v1");
  const state = "~/.local/state/mcpctl";
  box.write(`${state}/journal/1.json`, { ...box.data(`${state}/journal/1.json`), title });
  const hashOf = (value) => fingerprint(JSON.stringify(value));
  const settled = { transport: hashOf("stdio"), command: hashOf(["mine"]), args: hashOf([["v1"]]) };
  const added = hashOf("its launch");
  rmSync(box.path(`${state}/bases/user.json`));
  const paths = AGENT_IDS.map((id) => box.path(FILES.user[id])).join("\n");
  const servers = { mine: { settled, added, agents: { claude: {}, gemini: {}, codex: {} } } };
  box.write(`${state}/bases/user-${fingerprint(paths)}.json`, { version: 1, servers });
  setServers(box, "gemini", { mine: { command: "mine", args: ["v2"] } }, "user");
  expect((await box.mcpctl("sync --check")).code).toBe(code);
});

test("two machines keep different hashes of one server", async () => {
  const hashes = [];
  for (const box of [sandbox(), sandbox()]) {
    await box.mcpctl("add s --scope user -e PASSWORD=hunter2 -- srv");
    const { settled, added } = box.data("~/.local/state/mcpctl/bases/user.json").servers.s;
    hashes.push(settled["env.PASSWORD"], added);
  }
  expect(new Set(hashes).size).toBe(4);
});

test("a record without `deletedFrom` gains it when a deletion waits, and keeps all else", async () => {
  const box = sandbox();
  const recordOf = () => box.data("~/.local/state/mcpctl/bases/user.json").servers.s;
  await box.mcpctl("add s --scope user -e A=1 -- srv");
  const { moment: _moment, ...before } = recordOf();
  expect(Object.keys(before)).toEqual(["settled", "tables", "added"]);
  setServers(box, "gemini", {}, "user");
  await box.mcpctl("sync --scope user");
  const deletedFrom = [`${box.path(FILES.user.gemini)}#mcpServers`];
  expect(recordOf()).toEqual({ ...before, deletedFrom, moment: expect.anything() });
  await box.mcpctl("sync --scope user --restore");
  expect(recordOf()).toEqual({ ...before, moment: expect.anything() });
});
