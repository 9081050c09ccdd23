import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import which from "which";
import { lookUpInSqlite } from "../../src/system/sqlite.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { serversIn } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

// Python brings the real SQLite, which writes these databases.
const PYTHON = which.sync("python3", { nothrow: true });

/** Leaves without closing, as a running editor has not, so that a write-ahead log stays. */
const WRITER = `
import json, os, sqlite3, sys
path, pragmas, commits, uncommitted = json.load(sys.stdin)
db = sqlite3.connect(path)
for pragma in pragmas: db.execute("PRAGMA " + pragma)
db.execute("CREATE TABLE Other (key TEXT UNIQUE, value BLOB)")
db.execute("CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
for items in commits:
    db.executemany("INSERT INTO ItemTable VALUES (?, ?)", items.items())
    db.commit()
db.executemany("INSERT INTO ItemTable VALUES (?, ?)", uncommitted.items())
os._exit(0)
`;

function writeDatabase(box, path, commits, pragmas = [], uncommitted = {}) {
  box.write(path, "");
  execFileSync(PYTHON, ["-c", WRITER], {
    input: JSON.stringify([box.path(path), pragmas, commits, uncommitted]),
  });
}

const EDITORS = {
  vscode: {
    folder: "Code",
    key: "servers",
    project: ".vscode/mcp.json",
    user: "~/.config/Code/User/mcp.json",
  },
  cursor: { folder: "Cursor", key: "mcpServers", project: ".cursor/mcp.json", user: "~/.cursor/mcp.json" },
};

/** The servers `off` and `on` in one editor, beside Claude Code. `stored` has the lists of its two databases. */
function editorWith(id, scope, stored) {
  const { folder, key, [scope]: file } = EDITORS[id];
  const box = sandbox({ [file]: { [key]: { off: { command: "a" }, on: { command: "b" } } } });
  box.write(new Workspace(box.host).settingsFile(scope).path, { agents: ["claude", id] });
  const hash = createHash("md5")
    .update(box.project)
    .update(String(statSync(box.project).ino))
    .digest("hex");
  const storages = { user: "globalStorage", project: `workspaceStorage/${hash}` };
  for (const [owner, [name, list]] of Object.entries(stored))
    writeDatabase(box, `~/.config/${folder}/User/${storages[owner]}/state.vscdb`, [
      { [name]: JSON.stringify(list) },
    ]);
  return box;
}

const enablement = (...pairs) => ["mcp.enablement", pairs];
const OFF_IN_PROJECT = { project: enablement(["mcp.config.ws0.off", false]) };

describe.skipIf(!PYTHON)("an editor's own switch", () => {
  test.each([
    ["vscode", "project", OFF_IN_PROJECT],
    [
      "vscode",
      "user",
      { user: enablement(["mcp.config.usrlocal.off", false], ["mcp.config.ws0.on", false]) },
    ],
    [
      "vscode",
      "project",
      {
        user: enablement(["mcp.config.ws0.off", false], ["mcp.config.ws0.on", false]),
        project: enablement(["mcp.config.ws0.on", true]),
      },
    ],
    ["cursor", "user", { user: ["cursor/disabledGlobalMcpServers", ["user-off"]] }],
    ["cursor", "project", { project: ["cursor/disabledMcpServers", ["project-0-project-off", "user-on"]] }],
  ])("in %s keeps a %s server from being copied (%#)", async (id, scope, stored) => {
    const box = editorWith(id, scope, stored);
    const { skipped } = await box.json(`sync --scope ${scope} --yes`);
    expect(skipped).toMatchObject([{ name: "off", code: "turned-off" }]);
    expect(Object.keys(serversIn(box, "claude", scope))).toEqual(["on"]);
  });

  test("is not lost in a rename or a move, and `enable` says where it is", async () => {
    const box = editorWith("vscode", "project", OFF_IN_PROJECT);
    for (const command of ["rename off other", "enable off"]) {
      const { code, changes, skipped } = await box.json(command);
      expect([code, changes], command).toEqual([1, []]);
      expect(skipped[0].reason).toContain("VS Code's own list of servers");
    }
    expect(await box.json("move off --from project --to user")).toMatchObject({ code: 1, changes: [] });
    expect(await box.json("disable off")).toMatchObject({ code: 0, skipped: [] });
  });

  const DATABASE = "~/.config/Code/User/globalStorage/state.vscdb";
  const pipeAt = (box, path) => {
    rmSync(box.path(path), { force: true });
    execFileSync("mkfifo", [box.path(path)]);
  };

  test.each([
    ["is damaged", (box) => box.write(DATABASE, "SQLite format 3\0 and no more")],
    ["is a pipe", (box) => pipeAt(box, DATABASE)],
    ["has a pipe for its log", (box) => pipeAt(box, `${DATABASE}-wal`)],
  ])("may be in a database that %s, so no server is copied or renamed", async (_how, spoil) => {
    const box = editorWith("vscode", "project", { user: enablement() });
    spoil(box);
    for (const command of ["sync", "rename off other"]) {
      const { code, changes, skipped } = await box.json(command);
      expect([code, changes], command).toEqual([1, []]);
      expect(skipped[0].reason).toContain("state.vscdb cannot be read");
    }
    expect((await box.mcpctl("add new -- srv")).code).toBe(0);
  });

  test("is not in a database that is still empty", async () => {
    const box = editorWith("vscode", "project", {});
    box.write(DATABASE, "");
    expect(await box.json("sync")).toMatchObject({ code: 0, skipped: [] });
  });
});

describe.skipIf(!PYTHON)("a look-up in SQLite", () => {
  const itemsOf = (letter) =>
    Object.fromEntries(
      Array.from({ length: 150 }, (_, at) => [`key ${at}`, `é${letter.repeat(at * at * 3)}${at}`]),
    );

  test.each([
    [[]],
    [["page_size=512"]],
    [["page_size=65536"]],
    [["journal_mode=WAL"]],
    [["journal_mode=WAL", "wal_autocheckpoint=0", "cache_size=1"]],
  ])("with %j gives the last committed value of any length", (pragmas) => {
    const box = sandbox();
    const latest = { ...itemsOf("b"), "key 7": "changed" };
    const uncommitted = pragmas.includes("journal_mode=WAL") ? itemsOf("c") : {};
    writeDatabase(box, "db", [itemsOf("a"), itemsOf("b"), { "key 7": "changed" }], pragmas, uncommitted);
    const lookUp = (key) => lookUpInSqlite(box.path("db"), "ItemTable", key);
    expect(Object.keys(latest).filter((key) => lookUp(key) !== latest[key])).toEqual([]);
    expect([lookUp("none"), lookUpInSqlite(box.path("db"), "Missing", "key 1")]).toEqual([
      undefined,
      undefined,
    ]);
  });

  test("ends where the pages form a loop", () => {
    const box = sandbox();
    writeDatabase(box, "db", [itemsOf("a")], ["page_size=4096"]);
    // After Other and its index, ItemTable starts on the fourth page, whose last child is made the page itself.
    const bytes = readFileSync(box.path("db"));
    bytes.writeUInt32BE(4, 3 * 4096 + 8);
    box.write("db", bytes);
    expect(() => lookUpInSqlite(box.path("db"), "ItemTable", "none")).toThrow("loop");
  });
});
