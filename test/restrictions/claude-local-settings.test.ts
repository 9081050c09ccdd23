import { renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { REAL_AGENTS } from "../support/agents.ts";
import { serversIn } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, remoteRecorder } from "../support/servers.ts";

const { claude } = REAL_AGENTS;
const SHARED = ".claude/settings.json";
const LOCAL = ".claude/settings.local.json";
const RULE = "mcp__s__delete";
const denying = (...deny) => ({ permissions: { deny } });
const deniedIn = (box, file = LOCAL) => (box.exists(file) && box.data(file).permissions?.deny) || [];

async function git(box, words, cwd = ".") {
  const identity = ["-c", "user.name=t", "-c", "user.email=t@example.test"];
  const { code, stdout, stderr } = await box.run("git", [...identity, ...words.split(" ")], { cwd });
  expect(code, stderr).toBe(0);
  return stdout;
}

/** A committed project whose server `s` has its `delete` tool excluded. The branch `before` has no server. */
async function project(files = {}) {
  const box = sandbox({ "sub/file": "", ...files });
  await git(box, "add sub");
  await git(box, "commit -m start");
  await git(box, "branch before");
  const { command, args } = recorder(box);
  await box.mcpctl(["add", "s", "--exclude-tools", "delete", "--", command, ...args]);
  await git(box, "add -A");
  await git(box, "commit -m server");
  return box;
}

async function offersDelete(box, cwd) {
  const tools = await claude.tools(box, { cwd });
  expect(tools).toContain("mcp__s__read");
  return tools.includes(RULE);
}

test("an excluded tool stays hidden in a subdirectory, by a file that git ignores", async () => {
  const box = await project();
  expect(await offersDelete(box, "sub")).toBe(false);
  expect(serversIn(box, "claude").s.command).toBe("node");
  expect(await git(box, "ls-files .claude")).toBe(`${SHARED}\n`);
  expect(await git(box, "status --porcelain")).toBe("");
});

test.each(["sync", "trust --yes"])(
  "a teammate gets the copy from `%s`, and lacking it is no drift",
  async (command) => {
    const box = await project();
    await git(box, "clone . ../clone");
    const cwd = "../clone";
    const exclude = box.read(`${cwd}/.git/info/exclude`);
    expect((await box.mcpctl("sync --check", { cwd })).code).toBe(0);
    await box.mcpctl(`${command} --dry-run`, { cwd });
    expect([box.exists(`${cwd}/${LOCAL}`), box.read(`${cwd}/.git/info/exclude`)]).toEqual([false, exclude]);
    expect(await offersDelete(box, `${cwd}/sub`)).toBe(true);

    expect((await box.mcpctl(command, { cwd })).code).toBe(0);
    expect(await offersDelete(box, `${cwd}/sub`)).toBe(false);
    expect(await git(box, "status --porcelain", cwd)).toBe("");
  },
);

test("git's own list is left alone where the project ignores the file already", async () => {
  const box = await project({ ".gitignore": "*.local.json\n" });
  expect([deniedIn(box), box.exists(".git/info/exclude")]).toEqual([[RULE], false]);
});

test.each(["tools s --reset", "remove s", "undo", "move s --from project --to user"])(
  "`%s` takes the copy away, and leaves the user's rule",
  async (command) => {
    const box = await project({ [LOCAL]: denying("Bash(rm:*)") });
    expect((await box.mcpctl(command)).code).toBe(0);
    expect(box.data(LOCAL)).toEqual(denying("Bash(rm:*)"));
  },
);

test("a lifted exclusion does not travel back, and undo restores the copy", async () => {
  const box = await project();
  await box.mcpctl("tools s --reset");
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  expect(await offersDelete(box, ".")).toBe(true);
  await box.mcpctl("undo");
  expect(deniedIn(box)).toEqual([RULE]);
});

test("a copy is no restriction of the user's, even while it is stale", async () => {
  const box = await project();
  await git(box, "checkout before");
  box.write(".mcp.json", { mcpServers: { s: { command: "srv" } } });
  await box.mcpctl("pin s -a claude,codex");
  expect([serversIn(box, "codex").s, deniedIn(box)]).toEqual([{ command: "srv" }, []]);
});

test("the copy follows the branch, but outlasts a merge conflict", async () => {
  const box = await project();
  await git(box, "checkout before");
  await box.mcpctl("sync");
  expect(deniedIn(box)).toEqual([]);
  await git(box, "checkout main");
  await box.mcpctl("sync");
  box.write(SHARED, "<<<<<<< HEAD\n");
  await box.mcpctl("sync");
  expect(deniedIn(box)).toEqual([RULE]);
});

test("the same rule stays when the user wrote it, before the copy or after", async () => {
  const [early, late] = await Promise.all([project({ [LOCAL]: denying(RULE) }), project()]);
  late.write(LOCAL, { ...late.data(LOCAL), ...denying(RULE, RULE) });
  for (const box of [early, late]) {
    await box.mcpctl("remove s");
    expect(deniedIn(box)).toContain(RULE);
  }
});

test("a rule changes hands with a move to local scope and back, and with their undoing", async () => {
  const box = await project();
  const labels = () => box.data(LOCAL).mcpctlCopies ?? [];
  const copied = [`${RULE} from ${SHARED}`];
  for (const [command, expected] of [
    ["move s --from project --to local", []],
    ["move s --from local --to project", copied],
    ["undo", []],
    ["undo", copied],
  ]) {
    expect((await box.mcpctl(command)).code).toBe(0);
    expect([deniedIn(box), labels()], command).toEqual([[RULE], expected]);
  }
});

test("a copy is still known as one after Claude Code has saved the file", async () => {
  const box = await project();
  // Claude moves this approval into the local settings.
  box.write("~/.claude.json", {
    projects: { [box.project]: { hasTrustDialogAccepted: true, enabledMcpjsonServers: ["s"] } },
  });
  await claude.list(box);
  await box.mcpctl("tools s --reset");
  expect([box.data(LOCAL).enabledMcpjsonServers, deniedIn(box)]).toEqual([["s"], []]);
});

test("local settings that Claude Code refuses are not written, and stop nothing", async () => {
  const box = await project();
  box.write(LOCAL, "// mine\n{}");
  expect((await box.mcpctl("sync")).code).toBe(0);
  expect(box.read(LOCAL)).toBe("// mine\n{}");
});

test("a command that is kept to another agent writes nothing for Claude Code", async () => {
  const box = await project();
  rmSync(box.path(LOCAL));
  await box.mcpctl("sync --agent codex");
  expect(box.exists(LOCAL)).toBe(false);
});

test("a worktree's exclusion holds in its subdirectories, for as long as the worktree has it", async () => {
  const box = await project();
  await git(box, "worktree add ../tree");
  await box.mcpctl("sync", { cwd: "../tree" });
  const { notes } = await box.json("tools s --reset");
  expect(notes.join()).toContain(`as long as ../tree/${SHARED} has it`);
  expect(await offersDelete(box, "../tree/sub")).toBe(false);
  await git(box, "worktree remove ../tree");
  await box.mcpctl("sync");
  expect(deniedIn(box)).toEqual([]);
});

test("the rules of a project below the git root leave the repository's other servers alone", async () => {
  const box = sandbox({ [`app/${SHARED}`]: denying("mcp__*__delete", "mcp__s__write"), "app/sub/file": "" });
  box.write(".mcp.json", { mcpServers: { s: recorder(box) } });
  box.write("app/.mcp.json", { mcpServers: { own: recorder(box, "own") } });
  for (const cwd of ["app", "."]) await box.mcpctl("sync", { cwd });
  expect(deniedIn(box)).toEqual(["mcp__own__delete"]);
  const tools = await claude.tools(box, { cwd: "app/sub" });
  expect(tools.filter((tool) => tool.endsWith("delete"))).toEqual([RULE]);
});

test("a worktree has the main checkout's approvals, refusals and rules", async () => {
  const box = sandbox();
  box.write(".mcp.json", { mcpServers: { s: recorder(box), refused: recorder(box, "refused") } });
  await git(box, "add -A");
  await git(box, "commit -m start");
  await git(box, "worktree add ../tree");
  await box.mcpctl("trust --yes");
  box.write(LOCAL, { enabledMcpjsonServers: ["s"], disabledMcpjsonServers: ["refused"], ...denying(RULE) });
  const options = { cwd: "../tree" };
  expect(await claude.list(box, options)).toEqual({ s: "connected" });
  const states = async () => (await box.json("list -a claude", options)).servers.map(({ state }) => state);
  expect(await states()).toEqual(["rejected", "active"]);
  await box.mcpctl("sync", options);
  expect(box.data("../tree/.codex/config.toml").mcp_servers).toEqual({
    s: { ...recorder(box), disabled_tools: ["delete"] },
  });
  await box.mcpctl("enable refused", options);
  await box.mcpctl("trust --revoke", options);
  expect(box.data(LOCAL)).toEqual({ disabledMcpjsonServers: [], ...denying(RULE) });
});

test("a local server that is added in a worktree is as restricted in the main checkout", async () => {
  const box = await project();
  await git(box, "worktree add ../tree");
  await box.mcpctl("add mine -s local --exclude-tools drop -- srv", { cwd: "../tree" });
  expect(deniedIn(box)).toContain("mcp__mine__drop");
});

/** Each leaves a project without a repository of its own, and gives its directory. */
const WITHOUT_REPOSITORY = {
  "outside git": (box) => {
    rmSync(box.path(".git"), { recursive: true });
    return ".";
  },
  "below a repository of dotfiles": (box) => {
    renameSync(box.path(".git"), box.path("~/.git"));
    return "~/app";
  },
};

test.each(Object.keys(WITHOUT_REPOSITORY))(
  "%s, excluded tools stay hidden in a subdirectory",
  async (place) => {
    const box = sandbox();
    const cwd = WITHOUT_REPOSITORY[place](box);
    box.write(`${cwd}/sub/file`, "");
    const { command, args } = recorder(box);
    const { http: url } = await remoteRecorder();
    await box.mcpctl(["add", "s", "--exclude-tools", "delete,write", "--", command, ...args], { cwd });
    await box.mcpctl(`add exact ${url} --exclude-tools delete,write,files.search`, { cwd });
    await box.mcpctl(`add pattern ${url} --exclude-tools *e,files.search`, { cwd });
    expect(box.data(`${cwd}/.mcp.json`).mcpServers.exact.url).toBe(url);
    expect(await claude.tools(box, { cwd: `${cwd}/sub` })).toEqual([
      "mcp__exact__read",
      "mcp__pattern__read",
      "mcp__s__files_search",
      "mcp__s__read",
    ]);
    expect(await box.json("sync", { cwd })).toMatchObject({ code: 0, changes: [] });

    for (const name of ["s", "exact"]) await box.mcpctl(`tools ${name} --reset`, { cwd });
    expect(box.data(`${cwd}/.mcp.json`).mcpServers).toMatchObject({ s: { command } });
    expect(await claude.tools(box, { cwd })).toEqual(expect.arrayContaining([RULE, "mcp__exact__delete"]));
  },
);

test("outside git, a rule stays when its entry comes to hide the tool too, and goes with the filter", async () => {
  const box = sandbox({ [SHARED]: denying("mcp__s__files_search"), "sub/file": "" });
  rmSync(box.path(".git"), { recursive: true });
  box.write(".mcp.json", { mcpServers: { s: recorder(box) } });
  await box.mcpctl("sync");
  await box.mcpctl("tools s --exclude delete");
  expect(await claude.tools(box)).toEqual(["mcp__s__read", "mcp__s__write"]);
  expect(await offersDelete(box, "sub")).toBe(false);
  expect(await box.json("sync")).toMatchObject({ code: 0, changes: [] });
  await box.mcpctl("tools s --reset");
  expect(deniedIn(box, SHARED)).toEqual([]);
});

test("outside git, an undo that brings a reference for a secret keeps the entry's filter", async () => {
  const box = sandbox({ ".mcpctl.json": { agents: ["claude"] } });
  rmSync(box.path(".git"), { recursive: true });
  await box.mcpctl("add s --exclude-tools delete -e API_KEY=first-token-1 --allow-secrets -- srv");
  await box.mcpctl("remove s --yes");
  await box.mcpctl("undo --yes");
  expect(serversIn(box, "claude").s).toMatchObject({
    args: ["run", "--exclude-tool", "delete", "--", "srv"],
    env: { MCPCTL_ENV_API_KEY: "{{API_KEY}}" },
  });
});
