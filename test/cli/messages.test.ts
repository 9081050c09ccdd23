import { expect, test } from "vitest";
import { UserError } from "../../src/model/errors.ts";
import { describeFailure } from "../../src/model/failure.ts";
import { sandbox } from "../support/sandbox.ts";
import { mcpctlInTerminal } from "../support/terminal.ts";

const LOCAL = ".claude/settings.local.json";

test("a file's name is not taken for the label of a secret", () => {
  const error = new UserError("damaged", "the store is damaged", undefined, { file: "/a/secrets.json" });
  expect(describeFailure(error, [])).toBe("/a/secrets.json: the store is damaged");
});

test.each([
  ["cannot-start", ["--", "nosuchcmd"], "The command nosuchcmd is"],
  ["connection", ["http://127.0.0.1:45871/mcp"], "Nothing is listening"],
  ["timeout", ["--startup-timeout", "1s", "--", "node", "-e", "setInterval(() => {}, 99)"], "No answer"],
  ["protocol", ["--", "node", "-e", "console.log('hi'); setTimeout(() => {}, 200)"], "not MCP"],
  ["unset-reference", ["-e", "K=${nope}", "--", "node"], "nope is not set"],
])("tools fails with %s", async (code, target, hint) => {
  const box = sandbox();
  await box.mcpctl(["add", "s", "-s", "user", "-a", "codex", ...target]);
  expect((await box.json("tools s")).error).toMatchObject({ code, hint: expect.stringContaining(hint) });
});

test.each([
  [["add-json", "x", "[]"], "not an object"],
  [["add-json", "x", "null"], "not an object"],
  [["add-json", "x", '{"command":"node","env":{"A":"${secret:my key}"}}'], "is malformed"],
  [["add", "x", "-e", "A=${secret:my key}", "--", "node"], "is malformed"],
  [["add", "x", "--", "node", "${secret:}"], "is malformed"],
  [["add", "https://github.com/owner/server"], "a page on GitHub"],
  [["add", "x", "https://www.npmjs.com/package/@scope/server"], "a page on npm"],
  [["add-json", "x", '{"url":"https://pypi.org/project/server/"}'], "a page on PyPI"],
  [["import", "--from", "."], "Name the file"],
])("%j is refused with its cause", async (args, cause) => {
  const box = sandbox();
  const { stdout, stderr } = await box.mcpctl(args);
  expect(stdout + stderr).toContain(cause);
  expect(box.exists(".mcp.json")).toBe(false);
});

test("undo tells an unreadable file from a later edit", async () => {
  const box = sandbox();
  await box.mcpctl("add s -a claude -- node");
  box.write(".mcp.json", "<<<<<<< ours\n");
  expect((await box.json("undo")).skipped).toMatchObject([{ code: "unreadable-file" }]);
});

test.each(["remove s", "unpin s", "pin s -a codex"])(
  "undoing `%s` names the pin that returns",
  async (line) => {
    const box = sandbox();
    for (const step of ["add s -- node", "pin s -a claude", line]) await box.mcpctl(step);
    expect((await box.mcpctl("undo")).stdout).toMatch(/^pin +s +claude /m);
  },
);

test("a first sync without changes does not count them", async () => {
  const box = sandbox({
    "~/.claude.json": { mcpServers: { s: { command: "a" } } },
    "~/.gemini/settings.json": { mcpServers: { s: { command: "b" } } },
  });
  expect((await box.mcpctl("sync --check")).stdout).toContain("would only ask you to look at s.");
});

test("a fix shows how a reference differs from the text that spells it", async () => {
  const box = sandbox({
    "~/.codex/config.toml": '[mcp_servers.s]\ncommand = "node"\nenv = { A = "${A}" }\n',
  });
  expect((await box.mcpctl("doctor --offline --fix --yes")).stdout).toContain("${A} (as text) -> ${A}");
});

test("copies of deny rules are only announced by a preview, and leave nothing behind", async () => {
  const box = sandbox();
  await box.mcpctl("add s --exclude-tools delete -- node");
  // An earlier version, or a teammate, adds a rule without a copy.
  await box.run("rm", [LOCAL]);
  for (const option of ["--check", "--dry-run"])
    expect((await box.mcpctl(["sync", option])).stdout).toContain(`would bring ${LOCAL} in line`);
  expect((await box.mcpctl("sync")).stdout).toContain(`${LOCAL} now follows`);
  box.write(".claude/settings.json", {});
  await box.mcpctl("sync --allow-widening");
  expect(box.data(LOCAL)).toEqual({});
});

test("an undo removes a local settings file that held only copies", async () => {
  const box = sandbox({
    ".mcp.json": { mcpServers: { s: { command: "node" } } },
    // Without a place for the copy, the rule is written as an earlier version wrote it.
    [LOCAL]: { permissions: 1 },
  });
  await box.mcpctl("add t -a claude --exclude-tools delete -- node t");
  await box.run("rm", [LOCAL]);
  await box.mcpctl("sync -a claude");
  expect(box.read(LOCAL)).toContain("mcp__t__delete");
  await box.mcpctl("undo 1");
  expect(box.exists(LOCAL)).toBe(false);
});

test.each([
  ["set db LEVEL=debug", "Put -e before each variable"],
  ["set db --unset LEVEL", "--unset-env"],
  ["set db --cwd .", "The server's is --server-cwd."],
  ["start claude web", "after --only"],
  ["start claude --only wbe", 'Did you mean "web"?'],
  ["move db user", "Write <name> --to <scope>."],
  ["enable db,off", "Put spaces between names"],
  ["disable web", "That is a group, which only `mcpctl start` takes. It holds db."],
  ["get db --agent codx", 'Did you mean "codex"?'],
  ["agents add code", 'Did you mean "vscode"?'],
  ['call db t {"a":1}', "Put --args before a JSON object."],
  ["call off t", "`mcpctl enable off` turns it on."],
  ["tools off", "`mcpctl enable off` turns it on."],
  ["status", "`mcpctl list`"],
  ["claude mcp add x -- y", "`mcpctl add claude mcp add …`"],
  ["add x -- srv --port 1 --scope user", "--scope comes after --, so the server gets it"],
])("`%s` says what to write instead", async (line, hint) => {
  const box = sandbox({
    ".mcpctl.json": { groups: { web: ["db"] } },
    ".codex/config.toml":
      '[mcp_servers.db]\ncommand = "a"\n[mcp_servers.off]\ncommand = "b"\nenabled = false\n',
  });
  expect((await box.mcpctl(line)).stderr).toContain(hint);
});

test("a long usage error is wrapped on a terminal", async () => {
  const { screen } = await mcpctlInTerminal(sandbox(), "list --agent nobody").finished();
  expect(screen).toContain("antigravity");
  expect(screen.match(/^.{81,}$/gm)).toBeNull();
});

test("move says when it writes paths in full, and when a project gets such a path", async () => {
  const box = sandbox({ "db.mjs": "" });
  await box.mcpctl("add db -- node db.mjs");
  await box.mcpctl("add plain -- srv");
  expect((await box.mcpctl("move db --to user")).stdout).toContain("db's relative paths are written in full");
  expect((await box.mcpctl("move db --to project")).stdout).toContain(
    "db names this project by its full path",
  );
  expect((await box.mcpctl("move plain --to user")).stdout).not.toContain("path");
});
