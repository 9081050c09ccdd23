import { expect, test } from "vitest";
import { editServers } from "../support/configs.ts";
import { cloneOf, commit, git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const CHECK = "sync --check --scope project";
const DOCTOR = "doctor --offline --strict --scope project --ignore variable-unset,command-not-found";

async function cloneIgnoring(pattern) {
  const origin = sandbox({ ".gitignore": `${pattern}\n` });
  git(origin, "init --quiet");
  await origin.mcpctl("agents add vscode qwen --yes");
  await origin.mcpctl("add s -e B=${B} -- srv");
  await origin.mcpctl("tools s --exclude drop");
  commit(origin);
  return cloneOf(origin);
}

test.each([".vscode/", ".claude/", ".qwen/"])(
  "a fresh clone passes CI although git ignores %s",
  async (folder) => {
    const clone = await cloneIgnoring(folder);
    const { code, stdout } = await clone.mcpctl(CHECK);
    expect(code).toBe(0);
    expect(stdout).toContain(`Not counted: ${folder}`);
    expect((await clone.mcpctl(DOCTOR)).code).toBe(0);
  },
);

test("drift among the committed files still fails, and only it is listed", async () => {
  const clone = await cloneIgnoring(".vscode/");
  editServers(clone, "gemini", ({ s }) => Object.assign(s, { args: ["new"] }));
  const { code, changes } = await clone.json(CHECK);
  expect(code).toBe(1);
  expect(changes.map(({ agent }) => agent)).not.toContain("vscode");
});

test("sync writes the ignored file, and from then on it is checked", async () => {
  const clone = await cloneIgnoring(".vscode/");
  await clone.mcpctl("sync");
  expect(clone.exists(".vscode/mcp.json")).toBe(true);
  await clone.mcpctl("add other --agent claude -- other");
  await clone.mcpctl("unpin other");
  expect((await clone.mcpctl(`${CHECK} --agent vscode`)).code).toBe(1);
});

test("a missing file that git would commit is drift", async () => {
  const clone = await cloneIgnoring("other");
  git(clone, "rm --quiet .vscode/mcp.json");
  expect((await clone.mcpctl(CHECK)).code).toBe(1);
});
