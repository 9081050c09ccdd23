import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const PROJECT = {
  ".mcp.json": { mcpServers: { s: { command: "node" } } },
  ".mcpctl.json": { version: 1, agents: ["claude", "copilot"] },
};
const WRITES = [
  ["trust --agent claude --yes", ".claude/settings.local.json"],
  ["disable s --agent copilot", ".github/copilot/settings.local.json"],
];

function withoutRepository(files = {}) {
  const box = sandbox({ ...PROJECT, ...files });
  rmSync(box.path(".git"), { recursive: true });
  return box;
}

function firstCommitted(box) {
  git(box, "init --quiet");
  git(box, "add --all");
  return git(box, "ls-files").split("\n");
}

test.each(WRITES)("after `%s`, a later repository does not get %s", async (command, file) => {
  const box = withoutRepository();
  await box.mcpctl(command);
  expect(box.exists(file)).toBe(true);
  expect(firstCommitted(box)).not.toContain(file);
});

test.each(WRITES)("the undo of `%s` leaves no directory behind", async (command, file) => {
  const box = withoutRepository();
  await box.mcpctl(command);
  await box.mcpctl("undo");
  expect(box.exists(file.split("/")[0])).toBe(false);
});

test("a repository of dotfiles above the project does not stand in for its own", async () => {
  const box = withoutRepository();
  git(box, ["init", "--quiet", box.root]);
  await box.mcpctl("trust --agent claude --yes");
  expect(firstCommitted(box)).not.toContain(".claude/settings.local.json");
});

test("the user's own .gitignore keeps its lines, also through an undo", async () => {
  const box = withoutRepository({ ".claude/.gitignore": "notes" });
  await box.mcpctl("trust --agent claude --yes");
  await box.mcpctl("undo");
  expect(box.read(".claude/.gitignore")).toBe("notes\n/settings.local.json\n");
});

test("nothing is written through a .gitignore that is a link", async () => {
  const box = withoutRepository({ "~/other": "mine\n", ".claude/settings.json": {} });
  symlinkSync(box.path("~/other"), box.path(".claude/.gitignore"));
  await box.mcpctl("trust --agent claude --yes");
  expect(box.read("~/other")).toBe("mine\n");
});
