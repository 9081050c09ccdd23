import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { AGENT_IDS, editServers, FILES, serversIn, setServers, texts } from "../support/configs.ts";
import { cloneInto, cloneOf, commit, git } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";
import { KEYS, mcpctlInTerminal } from "../support/terminal.ts";

const versions = (box, scope) => AGENT_IDS.map((id) => serversIn(box, id, scope).s?.args[0]);
const all = (value) => Array(3).fill(value);
const bump = (box, id, version, scope) =>
  editServers(box, id, ({ s }) => Object.assign(s, { args: [version] }), scope);
const drop = (box, id, scope) => editServers(box, id, (servers) => delete servers.s, scope);
const deletedFrom = (agents) => ({ reason: expect.stringContaining(`deleted from ${agents}`) });

async function sync(box, flags = "") {
  const result = await box.json(`sync ${flags}`.trim());
  expect(result.stderr).toBe("");
  return result;
}

/** A repository whose one commit has `s` at pkg@1 in all three agents. */
async function committed() {
  const box = sandbox();
  await box.mcpctl("add s -e A=1 -- srv pkg@1");
  commit(box);
  return box;
}

/** The same, with an edit to pkg@2 that is synced and not committed. */
async function edited() {
  const box = await committed();
  bump(box, "claude", "pkg@2");
  await sync(box);
  return box;
}

describe("what git replaces is no edit", () => {
  test.each(["restore .", "stash", "reset --hard", "checkout -- ."])(
    "the same edit again after `git %s` is carried",
    async (command) => {
      const box = await edited();
      git(box, command);
      bump(box, "claude", "pkg@2");
      expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@2")]);
    },
  );

  test("a teammate's change that is pulled and taken back in one file is taken back in all", async () => {
    const teammate = await committed();
    const box = cloneOf(teammate);
    await sync(box);
    bump(teammate, "gemini", "pkg@2");
    await sync(teammate);
    commit(teammate);
    git(box, "pull --quiet");
    bump(box, "codex", "pkg@1");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });

  test("a committed deny rule is copied again after a stash, even with --allow-widening", async () => {
    const box = await committed();
    box.write(".claude/settings.json", { permissions: { deny: ["mcp__s__drop"] } });
    commit(box);
    await sync(box);
    git(box, "stash");
    expect((await sync(box, "--allow-widening")).code).toBe(0);
    expect(box.data(".claude/settings.json").permissions.deny).toEqual(["mcp__s__drop"]);
    expect(serversIn(box, "codex").s.disabled_tools).toEqual(["drop"]);
  });

  test("a restriction in Claude's entry, where no rule repeats it, is not spread by `git reset --hard`", async () => {
    const box = sandbox({ ".claude/settings.json": {} });
    const restricted = (key) => ({ s: { command: "srv", [key]: ["drop"] } });
    setServers(box, "claude", restricted("excludeTools"));
    setServers(box, "gemini", restricted("excludeTools"));
    setServers(box, "codex", restricted("disabled_tools"));
    commit(box);
    for (const id of ["gemini", "codex"]) setServers(box, id, { s: { command: "srv" } });
    commit(box);
    await sync(box, "--allow-widening");
    expect(serversIn(box, "claude").s.excludeTools).toBeUndefined();
    git(box, "reset --hard");
    // The first sync gives Claude Code a rule for what its entry says, which must not count as an edit either.
    for (const round of ["first", "second"]) {
      expect((await sync(box)).skipped, round).toMatchObject([{ agent: "claude", code: "widening" }]);
      expect(serversIn(box, "gemini").s.excludeTools, round).toBeUndefined();
    }
  });

  test("an edit after `git stash` is carried, though it is committed", async () => {
    const box = await edited();
    git(box, "stash");
    bump(box, "gemini", "pkg@3");
    commit(box);
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@3")]);
  });

  test("a branch that bumps one file to the version that my branch has everywhere gets it everywhere", async () => {
    const box = await committed();
    git(box, "checkout --quiet -b theirs");
    bump(box, "claude", "pkg@2");
    commit(box);
    git(box, "checkout --quiet -b mine main");
    bump(box, "claude", "pkg@2");
    await sync(box);
    commit(box);
    git(box, "checkout --quiet theirs");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@2")]);
  });

  test("a server of another branch, added here by hand, is new", async () => {
    const box = await committed();
    git(box, "checkout --quiet -b other");
    await box.mcpctl("add db -- db");
    commit(box);
    git(box, "checkout --quiet main");
    editServers(box, "claude", (servers) => Object.assign(servers, { db: { command: "db" } }));
    expect(await sync(box, "--prune")).toMatchObject({ code: 0, skipped: [] });
    expect(AGENT_IDS.map((id) => serversIn(box, id).db?.command)).toEqual(all("db"));
  });

  test("a first sync that is stashed away is done again", async () => {
    const box = sandbox({ [FILES.project.gemini]: { ui: {} } });
    setServers(box, "claude", { s: { command: "srv", args: ["pkg@1"] } });
    commit(box);
    await sync(box);
    git(box, "stash --include-untracked");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });

  test("after the reflog has been trimmed and has grown again", async () => {
    const box = await edited();
    commit(box);
    git(box, "reflog expire --expire=now --all");
    for (const branch of ["one", "two", "three"]) git(box, `checkout --quiet -b ${branch} main`);
    git(box, "checkout --quiet main~1");
    bump(box, "claude", "pkg@2");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@2")]);
  });

  test("in a linked worktree too", async () => {
    const main = await committed();
    const box = sandbox();
    rmSync(box.path(".git"), { recursive: true });
    git(main, ["worktree", "add", "--quiet", box.project]);
    bump(box, "claude", "pkg@2");
    await sync(box);
    git(box, "restore .");
    bump(box, "claude", "pkg@2");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@2")]);
  });

  test("in a user's files that are links into a repository of dotfiles too", async () => {
    const box = sandbox();
    await box.mcpctl("add s --scope user -- srv pkg@1");
    mkdirSync(box.path("dotfiles"));
    for (const id of AGENT_IDS) {
      renameSync(box.path(FILES.user[id]), box.path(`dotfiles/${id}`));
      symlinkSync(box.path(`dotfiles/${id}`), box.path(FILES.user[id]));
    }
    commit(box);
    bump(box, "gemini", "pkg@2", "user");
    await sync(box, "--scope user");
    git(box, "restore .");
    bump(box, "gemini", "pkg@2", "user");
    expect([(await sync(box, "--scope user")).code, versions(box, "user")]).toEqual([0, all("pkg@2")]);
  });

  test("files that git ignores follow the one that it tracks", async () => {
    const teammate = sandbox({ ".gitignore": ".gemini\n.codex\n" });
    await teammate.mcpctl("add s -- srv pkg@1");
    commit(teammate);
    const box = cloneOf(teammate);
    await sync(box);
    bump(teammate, "claude", "pkg@2");
    commit(teammate);
    git(box, "pull --quiet");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@2")]);

    drop(teammate, "claude");
    commit(teammate);
    git(box, "pull --quiet");
    expect(await sync(box)).toMatchObject({
      changes: [],
      skipped: Array(2).fill(deletedFrom("Claude Code")),
    });
  });
});

describe("a fresh clone takes its base from the history", () => {
  const removeVariable = (box) => editServers(box, "gemini", ({ s }) => delete s.env);

  test.each(["by me", "in the last commit", "long ago", "on a merged branch"])(
    "deletions made %s",
    async (when) => {
      const origin = await committed();
      await origin.mcpctl("add t -- other");
      commit(origin);
      const remove = (box) => {
        removeVariable(box);
        editServers(box, "codex", (servers) => delete servers.t);
      };
      if (when === "on a merged branch") git(origin, "checkout --quiet -b side");
      if (when !== "by me") remove(origin);
      commit(origin);
      if (when === "on a merged branch") git(origin, "checkout --quiet main");
      for (let round = 0; round < 5 && when !== "in the last commit"; round++) {
        origin.write(".mcp.json", { ...origin.data(".mcp.json"), round });
        commit(origin);
      }
      if (when === "on a merged branch") git(origin, "merge --quiet --no-edit side");
      const box = cloneOf(origin);
      if (when === "by me") remove(box);

      expect((await sync(box)).skipped).toMatchObject(Array(2).fill({ name: "t", ...deletedFrom("Codex") }));
      expect(AGENT_IDS.map((id) => serversIn(box, id).s.env)).toEqual(all(undefined));
      expect(serversIn(box, "codex").t).toBeUndefined();
    },
  );

  test("a change that a merged branch synced and then took back in one file is taken back", async () => {
    const origin = await committed();
    git(origin, "checkout --quiet -b side");
    for (const id of AGENT_IDS) bump(origin, id, "pkg@2");
    commit(origin);
    bump(origin, "gemini", "pkg@1");
    commit(origin);
    git(origin, "checkout --quiet main");
    origin.write(".claude/settings.json", { model: "m" });
    commit(origin);
    git(origin, "merge --quiet --no-edit side");
    const box = cloneOf(origin);
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });

  test("deleted in one commit and changed in a later one is a conflict", async () => {
    const origin = await committed();
    drop(origin, "codex");
    commit(origin);
    for (const id of ["claude", "gemini"]) bump(origin, id, "pkg@2");
    commit(origin);
    expect(await sync(cloneOf(origin), "--prune")).toMatchObject({
      changes: [],
      conflicts: [{ fields: ["args"] }],
    });
  });

  test("deleted in one commit, and changed and changed back in later ones, is a conflict", async () => {
    const origin = await committed();
    drop(origin, "claude");
    for (const id of ["gemini", "codex"]) bump(origin, id, "pkg@2");
    commit(origin);
    drop(origin, "codex");
    bump(origin, "gemini", "pkg@1");
    commit(origin);
    expect(await sync(cloneOf(origin), "--prune")).toMatchObject({
      changes: [],
      conflicts: [{ fields: ["args"] }],
    });
  });

  test("a restriction lifted in one file is not put back because another file's copy is new", async () => {
    const origin = sandbox();
    await origin.mcpctl("add s --exclude-tools drop -a gemini -- srv");
    commit(origin);
    await origin.mcpctl("sync");
    editServers(origin, "gemini", ({ s }) => delete s.excludeTools);
    commit(origin);
    expect(await sync(cloneOf(origin))).toMatchObject({
      changes: [],
      conflicts: [{ fields: ["excludeTools.drop"] }],
    });
  });

  test("a server that was pinned away from an agent was not deleted there", async () => {
    const origin = await committed();
    await origin.mcpctl("pin s -a claude");
    commit(origin);
    await origin.mcpctl("unpin s");
    commit(origin);
    const box = cloneOf(origin);
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });

  test("a lost file is no deletion after another command has created it anew", async () => {
    const box = cloneOf(await committed());
    rmSync(box.path(FILES.project.codex));
    await box.mcpctl("add t -- other");
    expect([(await sync(box, "--prune")).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });

  test("a server that I removed and then added to one file is new", async () => {
    const box = cloneOf(await committed());
    await box.mcpctl("remove s");
    git(box, "status");
    setServers(box, "gemini", { s: { command: "srv", args: ["pkg@3"] } });
    expect([(await sync(box, "--prune")).code, versions(box)]).toEqual([0, all("pkg@3")]);
  });

  test.each(["a shallow clone", "a machine without git"])(
    "%s has no base, and guesses nothing",
    async (kind) => {
      const origin = await committed();
      removeVariable(origin);
      commit(origin);
      const box = kind === "a shallow clone" ? cloneOf(origin, "--depth=1") : cloneOf(origin);
      if (kind !== "a shallow clone") box.env.PATH = box.bin;
      expect(await sync(box)).toMatchObject({ code: 1, changes: [], conflicts: [{ fields: ["env.A"] }] });
    },
  );
});

describe("mcpctl's own record counts while git has left the files alone", () => {
  test.each([
    ["pkg@3", () => {}],
    ["pkg@3", commit],
    ["pkg@1", () => {}],
  ])("an edit to %s on top of an uncommitted sync is carried", async (version, then) => {
    const box = await edited();
    git(box, "checkout --quiet -b elsewhere");
    bump(box, "gemini", version);
    then(box);
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all(version)]);
  });

  test.each(["nothing", "git restore"])(
    "a deleted entry's old value is an edit once a sync has put the entry back, with %s in between",
    async (between) => {
      const box = await committed();
      drop(box, "gemini");
      for (const id of ["claude", "codex"]) bump(box, id, "pkg@2");
      commit(box);
      await sync(box, "--prefer claude");
      if (between === "git restore") git(box, "restore .");
      setServers(box, "gemini", { s: { command: "srv", args: ["pkg@1"], env: { A: "1" } } });
      commit(box);
      expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
    },
  );

  test("an editor's undo is carried, though git has seen that the file is as committed", async () => {
    const box = await edited();
    await pause(700);
    box.write(FILES.project.gemini, git(box, `show HEAD:${FILES.project.gemini}`).concat("\n"));
    expect(git(box, "status --short")).not.toContain(".gemini");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });
});

/** Deletes `s` as the agents' own commands do: they put a new file in the old one's place. */
function dropByReplacing(box, id) {
  drop(box, id);
  box.write("../saved", box.read(FILES.project[id]));
  renameSync(box.path("../saved"), box.path(FILES.project[id]));
}

/** A repository that has `s` in all three agents' files, and in no commit. */
async function addedSinceCommit() {
  const box = sandbox();
  await box.mcpctl("add other -- other");
  commit(box);
  await box.mcpctl("add s -- srv pkg@1");
  return box;
}

describe("a commit leaves a deletion waiting", () => {
  async function expectWaiting(box) {
    expect(await sync(box)).toMatchObject({
      conflicts: [],
      skipped: Array(2).fill(deletedFrom("Gemini CLI")),
    });
  }

  async function expectPrunedAfterCommit(box) {
    commit(box);
    await expectWaiting(box);
    expect([(await sync(box, "--prune")).code, versions(box)]).toEqual([0, all(undefined)]);
  }

  test("that a sync has reported", async () => {
    const box = await addedSinceCommit();
    dropByReplacing(box, "gemini");
    await expectWaiting(box);
    await expectPrunedAfterCommit(box);
  });

  test("that a sync has reported, after another command has changed the server", async () => {
    const box = await addedSinceCommit();
    dropByReplacing(box, "gemini");
    await expectWaiting(box);
    await box.mcpctl("disable s");
    await expectPrunedAfterCommit(box);
  });

  test("that a sync has reported, after the last file that has the server is written", async () => {
    const box = await committed();
    for (const id of ["gemini", "codex"]) drop(box, id);
    const waiting = { conflicts: [], skipped: [deletedFrom("Gemini CLI and Codex")] };
    expect(await sync(box)).toMatchObject(waiting);
    editServers(box, "claude", (servers) => Object.assign(servers, { other: { command: "other" } }));
    commit(box);
    expect(await sync(box)).toMatchObject(waiting);
  });

  test.each(["the first commit", "a later commit"])("in a file that is new in %s", async (which) => {
    const box = sandbox();
    if (which === "a later commit") commit(box);
    await box.mcpctl("add s -- srv pkg@1");
    dropByReplacing(box, "gemini");
    await expectPrunedAfterCommit(box);
  });

  test.each(["stash", "restore ."])("that followed `git %s`", async (command) => {
    const box = await edited();
    git(box, command);
    dropByReplacing(box, "gemini");
    await expectPrunedAfterCommit(box);
  });

  test.each([
    ["a commit has", committed],
    ["no commit has", addedSinceCommit],
  ])("and so does a merge, where %s the deleted entry", async (_where, start) => {
    const box = await start();
    dropByReplacing(box, "gemini");
    await expectWaiting(box);
    commit(box);
    git(box, "checkout --quiet -b side");
    commit(box);
    git(box, "checkout --quiet main");
    git(box, "merge --quiet side");
    await expectWaiting(box);
  });

  test("but on a branch where that file never had the server, `--prune` removes nothing", async () => {
    const origin = sandbox();
    await origin.mcpctl("add other -- other");
    commit(origin);
    git(origin, "checkout --quiet -b side");
    for (const id of ["claude", "codex"])
      editServers(origin, id, (servers) =>
        Object.assign(servers, { s: { command: "srv", args: ["pkg@1"] } }),
      );
    commit(origin);
    git(origin, "checkout --quiet main");
    await origin.mcpctl("add s -- srv pkg@1");
    commit(origin);
    drop(origin, "gemini");
    commit(origin);
    const box = cloneOf(origin);
    await expectWaiting(box);
    git(box, "checkout --quiet side");
    expect(await sync(box, "--prune")).toMatchObject({ changes: [], conflicts: [{ name: "s" }] });
  });

  test("but `git restore` takes a reported deletion back", async () => {
    const box = await committed();
    drop(box, "gemini");
    await expectWaiting(box);
    git(box, "restore .");
    bump(box, "codex", "pkg@2");
    expect([(await sync(box, "--prune")).code, versions(box)]).toEqual([0, all("pkg@2")]);
  });
});

describe("a conflict names git as its cause", () => {
  const wordsOf = async (box) => (await box.mcpctl("sync")).stdout.replace(/\s+/g, " ");

  test("when git may have restored some of the files", async () => {
    const box = await edited();
    git(box, `restore ${FILES.project.gemini}`);
    expect(await wordsOf(box)).toContain("Git may have replaced some of the files with s since");
  });

  test.each(["reset --hard", "checkout other"])(
    "when `git %s` brings back a settled conflict",
    async (command) => {
      const box = await committed();
      bump(box, "claude", "pkg@2");
      bump(box, "gemini", "pkg@3");
      commit(box);
      git(box, "branch other");
      expect(await wordsOf(box)).toMatch(/^conflict s (?!.*Git)/);
      await sync(box, "--prefer claude");
      if (command === "checkout other") commit(box);
      git(box, command);
      expect(await wordsOf(box)).toContain("Git has replaced the files with s since");
    },
  );

  test("at the prompt too", async () => {
    const box = await edited();
    git(box, `restore ${FILES.project.gemini}`);
    const terminal = mcpctlInTerminal(box, "sync");
    await terminal.answer("Which version?", KEYS.enter);
    expect((await terminal.finished()).screen).toMatch(/Git may have replaced.*Which version/s);
  });

  test("but not when the user has made two edits since git's work", async () => {
    const box = await edited();
    git(box, "reset --hard");
    bump(box, "claude", "pkg@3");
    bump(box, "gemini", "pkg@4");
    expect(await wordsOf(box)).toMatch(/^conflict s (?!.*Git)/);
  });

  test("in one row for each agent, when a deletion may be git's", async () => {
    const box = await addedSinceCommit();
    git(box, `restore ${FILES.project.gemini}`);
    expect((await box.mcpctl("sync")).stdout.split("\n", 6)).toEqual([
      "conflict s (project)",
      "  entry  claude  srv pkg@1",
      "         codex   srv pkg@1",
      "         gemini  (deleted)",
      "",
      expect.stringContaining("Git may have replaced"),
    ]);
    expect([(await sync(box, "--prefer gemini")).code, versions(box)]).toEqual([0, all(undefined)]);
  });
});

describe("evidence that points two ways is a conflict", () => {
  async function expectConflict(box) {
    const before = texts(box);
    expect(await sync(box, "--prune")).toMatchObject({ code: 1, conflicts: [{ name: "s" }] });
    expect(texts(box)).toEqual(before);
  }

  test("git restores only one of the files that a sync wrote", async () => {
    const box = await edited();
    git(box, `restore ${FILES.project.gemini}`);
    await expectConflict(box);
  });

  test("an editor replaces the one file that a sync wrote, without the server, and it is committed", async () => {
    const box = sandbox({ [FILES.project.codex]: 'model = "old"\n' });
    for (const id of ["claude", "gemini"]) setServers(box, id, { s: { command: "srv" } });
    commit(box);
    await sync(box);
    // A file that is this much younger than the record is not the one that sync wrote.
    await pause(600);
    rmSync(box.path(FILES.project.codex));
    box.write(FILES.project.codex, 'model = "new"\n');
    commit(box);
    await expectConflict(box);
  });

  test("git restores only one of the files that `remove` wrote", async () => {
    const box = await committed();
    await box.mcpctl("remove s");
    git(box, `restore ${FILES.project.gemini}`);
    await expectConflict(box);
  });

  async function takenBackAfterStash() {
    const box = await edited();
    git(box, "stash");
    await sync(box);
    git(box, "stash pop");
    bump(box, "claude", "pkg@1");
    return box;
  }

  test("a stash brings a change to all files, and one of them is then edited back", async () => {
    await expectConflict(await takenBackAfterStash());
  });

  test("that doubt outlasts a sync that writes the other files for another server", async () => {
    const box = await takenBackAfterStash();
    editServers(box, "claude", (servers) => Object.assign(servers, { other: { command: "other" } }));
    expect((await sync(box)).changes).toHaveLength(2);
    await expectConflict(box);
    await sync(box, "--prefer claude");
    expect([(await sync(box)).code, versions(box)]).toEqual([0, all("pkg@1")]);
  });

  test("a stash brings a server to all files, and it is then deleted from one", async () => {
    const box = sandbox();
    await box.mcpctl("add other -- other");
    commit(box);
    await box.mcpctl("add s -- srv");
    git(box, "stash");
    await sync(box);
    git(box, "stash pop");
    drop(box, "gemini");
    commit(box);
    await expectConflict(box);
  });

  test("git restores some files to what was staged", async () => {
    const box = await edited();
    git(box, "add --all");
    bump(box, "claude", "pkg@3");
    git(box, "add .mcp.json");
    await sync(box);
    git(box, "restore .");
    await expectConflict(box);
  });

  test.each([
    ["a commit is undone by `git reset`", (box) => [commit(box), git(box, "reset --quiet HEAD~1")]],
    [
      "a stash is popped after a sync",
      async (box) => [git(box, "stash"), await sync(box), git(box, "stash pop")],
    ],
  ])("with two agents, %s, and one file is then edited back", async (_when, letGit) => {
    const box = sandbox({ ".mcpctl.json": { agents: ["claude", "gemini"] } });
    await box.mcpctl("add s -- srv pkg@1");
    commit(box);
    bump(box, "claude", "pkg@2");
    await sync(box);
    await letGit(box);
    bump(box, "claude", "pkg@1");
    await expectConflict(box);
  });

  test.each([
    ["committed", commit],
    ["staged, unstaged and committed", (box) => [git(box, "add --all"), git(box, "reset"), commit(box)]],
  ])(
    "with two agents, an editor replaces one file with its old text, and the other's edit is %s",
    async (_how, letGit) => {
      const box = sandbox({ ".mcpctl.json": { agents: ["claude", "gemini"] } });
      await box.mcpctl("add s -- srv pkg@1");
      commit(box);
      const old = box.read(FILES.project.gemini);
      await box.mcpctl("add s --force -- srv pkg@2");
      rmSync(box.path(FILES.project.gemini));
      box.write(FILES.project.gemini, old);
      bump(box, "claude", "pkg@3");
      letGit(box);
      await expectConflict(box);
    },
  );

  test("`git clean` takes the files that sync made, and an agent makes its own anew", async () => {
    const box = sandbox();
    setServers(box, "claude", { s: { command: "srv" } });
    commit(box);
    await sync(box);
    git(box, "clean -fd");
    setServers(box, "gemini", {});
    await expectConflict(box);
  });

  test("two merged branches had each agreed on another value", async () => {
    const origin = await committed();
    const agree = (version) => {
      for (const id of AGENT_IDS) bump(origin, id, version);
      commit(origin);
    };
    git(origin, "checkout --quiet -b side");
    agree("pkg@2");
    git(origin, "checkout --quiet main");
    agree("pkg@3");
    git(origin, "merge --no-commit --strategy=ours side");
    bump(origin, "gemini", "pkg@2");
    await expectConflict(origin);
    commit(origin);
    await expectConflict(cloneOf(origin));
  });

  test("without a reflog, a checkout cannot be told from my own commit", async () => {
    const box = await edited();
    bump(box, "gemini", "pkg@1");
    commit(box);
    rmSync(box.path(".git/logs"), { recursive: true });
    await expectConflict(box);
  });
});

describe("the base goes by file and table", () => {
  async function deletedFromGemini() {
    const box = sandbox({ "../other-codex/config.toml": 'model = "m"\n' });
    await box.mcpctl("add s --scope user -- srv pkg@1");
    drop(box, "gemini", "user");
    return [box, { env: { CODEX_HOME: box.path("../other-codex") } }];
  }

  test("a deletion holds under another CODEX_HOME", async () => {
    const [box, elsewhere] = await deletedFromGemini();
    expect(await box.json("sync --scope user", elsewhere)).toMatchObject({
      changes: [],
      skipped: [deletedFrom("Gemini CLI")],
    });
  });

  test("a server pruned under another CODEX_HOME does not come back from the usual one", async () => {
    const [box, elsewhere] = await deletedFromGemini();
    await box.mcpctl("sync --scope user --prune", elsewhere);
    await box.mcpctl("sync --scope user", elsewhere);
    expect(await sync(box)).toMatchObject({ changes: [], skipped: [{ agent: "codex" }] });
    await sync(box, "--prune");
    expect(versions(box, "user")).toEqual(all(undefined));
  });
});

test("git is asked only when the files disagree", async () => {
  const box = await committed();
  await box.mcpctl("add launched -- srv ${A}");
  await box.mcpctl("add pinned -- alone");
  await box.mcpctl("pin pinned -a gemini");
  commit(box);
  box.write(`${box.bin}/git`, `#!/bin/sh\necho "$@" >> ${box.root}/asked\nexec /usr/bin/git "$@"\n`);
  chmodSync(`${box.bin}/git`, 0o755);
  for (const command of ["list", "sync --check", "sync", "add t -- other", "remove t"]) {
    expect((await box.mcpctl(command)).code).toBe(0);
    expect(box.exists(`${box.root}/asked`), command).toBe(false);
  }
  bump(box, "claude", "pkg@2");
  await box.mcpctl("list", { env: { MCPCTL_HOME: box.path("../fresh") } });
  expect(box.exists(`${box.root}/asked`)).toBe(true);
});

test("neither a repository nor the environment steers the questions to git", async () => {
  const origin = await committed();
  drop(origin, "gemini");
  commit(origin);
  const box = cloneOf(origin);
  box.write("git", `#!/bin/sh\ntouch ${box.root}/ran\n`);
  chmodSync(box.path("git"), 0o755);
  git(box, ["config", "core.fsmonitor", box.path("git")]);
  git(box, "config i18n.logOutputEncoding UTF-16");
  const env = { PATH: `:.:${box.env.PATH}`, GIT_DIR: sandbox().path(".git"), GIT_ICASE_PATHSPECS: "1" };
  for (const command of ["sync", "sync --resolve"]) {
    expect((await box.json(command, { env })).skipped).toMatchObject(
      Array(2).fill(deletedFrom("Gemini CLI")),
    );
  }
  expect(box.exists(`${box.root}/ran`)).toBe(false);
});

test("in a fresh clone, an edit that two files had and one took back is a conflict", async () => {
  const origin = sandbox();
  const setVersions = (versions) => {
    for (const [id, version] of Object.entries(versions))
      setServers(origin, id, { s: { command: "srv", args: [version] } });
    commit(origin);
  };
  setVersions({ claude: "v1", gemini: "v1", codex: "v1" });
  setVersions({ claude: "v2", codex: "v2" });
  setVersions({ claude: "v1" });
  const clone = cloneInto(sandbox(), origin.project);
  expect(await clone.json("sync")).toMatchObject({ changes: [], conflicts: [{ name: "s" }] });
});
