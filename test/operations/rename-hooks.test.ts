import { expect, test, vi } from "vitest";
import { planRename } from "../../src/operations/rename.ts";
import { planSync } from "../../src/sync/plan.ts";
import { Snapshot } from "../../src/transaction/snapshot.ts";
import { apply } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const SERVER_FILES = {
  claude: ".mcp.json",
  gemini: ".gemini/settings.json",
  qwen: ".qwen/settings.json",
  cline: "~/.cline/data/settings/cline_mcp_settings.json",
  copilot: ".mcp.json",
  droid: ".factory/mcp.json",
  kiro: ".kiro/settings/mcp.json",
};
const HOOK_FILES = {
  claude: ".claude/settings.json",
  gemini: "~/.gemini/settings.json",
  qwen: "~/.qwen/settings.json",
  copilot: ".github/hooks/x.json",
  droid: ".factory/settings.json",
  kiro: ".kiro/agents/x.json",
};

const hook = (matcher, command = "guard") => ({ matcher, command });
const hooking = (...hooks) => ({ hooks: { PreToolUse: hooks } });

const holding = (agent, name, files) =>
  sandbox({
    [agent === "cline" ? "~/.config/mcpctl/settings.json" : ".mcpctl.json"]: { agents: [agent] },
    [SERVER_FILES[agent]]: { mcpServers: { [name]: { command: "srv" } } },
    ...files,
  });

async function refusals(box, old = "db", name = "store") {
  const { skipped } = await apply(box, (workspace) => planRename(workspace, old, name, {}));
  return skipped.map(({ agent, code }) => `${agent} ${code}`);
}

test.each([
  ["copilot", "~/.copilot/hooks/x.json", hooking(hook("db-wipe"))],
  ["copilot", "~/.copilot/settings.json", hooking({ hooks: [hook("db-wipe")] })],
  ["copilot", ".github/hooks/team/x.json", { hooks: { permissionRequest: [hook("db/wipe")] } }],
  ["copilot", ".github/copilot/settings.local.json", hooking(hook("db-wipe"))],
  ["copilot", ".claude/settings.local.json", hooking(hook("db-wipe"))],
  ["droid", "~/.factory/hooks.json", { PreToolUse: [hook("db___wipe")] }],
  ["droid", ".factory/hooks/hooks.json", { PreToolUse: [hook("db___wipe")] }],
  ["kiro", "~/.kiro/agents/x.json", hooking(hook("@db"))],
  ["kiro", ".kiro/hooks/x.json", { hooks: [{ trigger: "PreToolUse", matcher: "@db/wipe" }] }],
  ["kiro", ".kiro/hooks/x.kiro.hook", { when: { type: "preToolUse", toolTypes: ["write", "@mcp.*db.*"] } }],
  ["copilot", "~/.copilot/installed-plugins/mk/p/hooks.json", hooking(hook("db-wipe"))],
  ["copilot", "../etc/github-copilot/policy.d/x.json", hooking(hook("db-wipe"))],
  ["droid", "~/.factory/plugins/cache/mk/p/1/hooks/hooks.json", { PreToolUse: [hook("db___wipe")] }],
  ["droid", "../etc/factory/settings.json", hooking(hook("db___wipe"))],
  ["qwen", "~/.qwen/extensions/e/hooks/hooks.json", { PreToolUse: [hook("mcp__db__wipe")] }],
  ["qwen", "~/.qwen/extensions/e/qwen-extension.json", hooking(hook("mcp__db__wipe"))],
  ["claude", ".claude/settings.json", { hooks: { Stop: [{ hooks: [{ type: "mcp_tool", server: "db" }] }] } }],
  ["cline", "~/.cline/hooks/PreToolUse", "grep -q db__wipe && exit 2"],
  ["cline", ".clinerules/hooks/PreToolUse.js", 'if (tool === "db__wipe") cancel();'],
])("a hook of %s in %s stops a rename", async (agent, file, content) => {
  expect(await refusals(holding(agent, "db", { [file]: content }))).toEqual([`${agent} restriction-lost`]);
});

test.each([
  ["copilot", "My.db", "store", "My-db-wipe", true],
  ["copilot", "db", "store", "(db|x)-drop_\\d+", true],
  ["copilot", "db", "my-db", "db-.*", true],
  ["copilot", "db-prod", "db", "db-prod-wipe", true],
  ["copilot", "db-prod", "db", "db-prod-(drop|delete)_table", true],
  ["copilot", "db-prod", "db", "db-prod-drop_\\d{4}", true],
  ["copilot", "db", "store", "db-(drop|delete)_table|store-read", true],
  ["copilot", "db", "store", "(db|store)-(drop|delete)_table", false],
  ["copilot", "db", "db-prod", "db-.*", false],
  ["copilot", "My.db", "My-db", "My-db-drop_\\d{4}", false],
  ["copilot", "db", "store", `x${"(a|b|c)".repeat(40)}`, false],
  ["copilot", "db", "db-prod", "db-wipe|db-prod-wipe", false],
  ["copilot", "db", "store", "(db|store)-wipe", false],
  ["copilot", "db", "store", "my-db-wipe|dbx-.*|.*-wipe", false],
  ["copilot", "edit", "store", "edit|create", false],
  ["droid", "My..db", "store", "My-db___wipe", true],
  ["droid", "my-db", "store", "db", true],
  ["droid", "db", "store", "db___wipe|store___read", true],
  ["droid", "db", "store", "(db|store)___wipe", false],
  ["droid", "db", "store", "Execute|my-db___wipe|___drop", false],
  ["droid", "db", "store", "*", false],
  ["kiro", "github", "store", "@git", false],
  ["kiro", "db", "store", "@dbx/wipe", false],
  ["kiro", "mysql", "store", "@mcp.*sql.*", true],
  ["kiro", "mysql", "sqlite", "@mcp.*sql.*", false],
  ["kiro", "db", "store", "@mcp.*sql.*", false],
  ["kiro", "db", "store", "@mcp", false],
  ["copilot", "github", "gh", "github-mcp-server-.*", false],
  ["copilot", "github", "gh", "github-mcp-server-(get|list)_\\w{4}|github-mcp-server.*", false],
  ["copilot", "github", "gh", "github-mcp-server-.*|github-wipe", true],
  ["copilot", "github", "gh", "github-.*", true],
  ["copilot", "github-mcp-server", "gh", "github-mcp-server-.*", true],
  ["copilot", "Dé-b x", "store", "xn--D-b-x-bsa-read", true],
  ["copilot", "база", "store", "xn--80aabz-.*", true],
  ["claude", "db", "store", "mcp__db__drop_\\d{4}|mcp__.*__write", true],
  ["claude", "db", "store", "mcp__db__drop_\\d{4}|mcp__store__read", true],
  ["claude", "db", "store", "mcp__(db|store)__drop_\\d{4}", false],
  ["claude", "db", "store", "mcp__db__wipe, mcp__store__read", true],
  ["claude", "db", "store", "mcp__db__wipe, mcp__store__wipe", false],
  ["claude", "db", "store", "db__wipe", false],
  ["gemini", "db", "store", "db_wipe", true],
  ["gemini", "db", "store", "write_file|wipe", false],
  ["qwen", "db", "store", "db__wipe", true],
])("in %s, renaming %s to %s loses a hook for %s: %s", async (agent, old, name, matcher, isLost) => {
  const box = holding(agent, old, { [HOOK_FILES[agent]]: hooking(hook(matcher)) });
  expect(await refusals(box, old, name)).toHaveLength(isLost ? 1 : 0);
});

test.each([
  ["kiro", "@git/wipe", hook("@vcs/wipe"), true],
  ["kiro", "@git", hook("@vcs"), true],
  ["kiro", "@git/wipe", hook("@vcs/wipe", "log"), false],
  ["copilot", "git-git_commit", hook("vcs-git_commit"), true],
  ["copilot", "git-git_commit", hook("vcs-vcs_commit"), false],
  ["copilot", "git-drop_\\d+", hook("vcs-read"), false],
  ["copilot", "git-(read|drop_.+)", hook("vcs-read"), false],
  ["copilot", "git-drop_\\d{4}", hook("vcs-read"), false],
  ["copilot", "git-drop_\\d{4}", hook("vcs-drop_\\d{4}"), true],
  ["droid", "git___git_commit", hook("vcs___git_commit"), true],
  ["droid", "git___git_commit", hook("vcs___vcs_commit"), false],
  ["claude", "mcp__git__(?!log).*", hook("mcp__vcs__(?!log).*"), true],
  ["claude", "mcp__git__drop_\\d{4}", hook("mcp__vcs__.*"), true],
  ["claude", "mcp__git__wipe", hook("*"), true],
])("in %s, a hook for %s is taken over by %j: %s", async (agent, matcher, copy, isTakenOver) => {
  const box = holding(agent, "git", { [HOOK_FILES[agent]]: hooking(hook(matcher), copy) });
  expect(await refusals(box, "git", "vcs")).toHaveLength(isTakenOver ? 0 : 1);
});

test.each([
  ["copilot", "COPILOT_HOME", "hooks/x.json", "db-wipe"],
  ["droid", "FACTORY_HOME_OVERRIDE", ".factory/settings.json", "db___wipe"],
])("the user's hooks of %s follow %s", async (agent, variable, file, matcher) => {
  const box = holding(agent, "db", { [`~/moved/${file}`]: hooking(hook(matcher)) });
  box.env[variable] = box.path("~/moved");
  expect(await refusals(box)).toHaveLength(1);
});

test("a hook of the subdirectory that Droid starts in stops a rename", async () => {
  const box = holding("droid", "db", { "sub/.factory/settings.json": hooking(hook("db___wipe")) });
  expect(await refusals({ host: { ...box.host, cwd: box.path("sub") } })).toHaveLength(1);
});

test.each(["copilot", "droid", "kiro"].map((agent) => [agent, HOOK_FILES[agent]]))(
  "a broken hook file of %s stops a rename, and no sync",
  async (agent, file) => {
    const box = holding(agent, "db", { [file]: "{ broken" });
    const read = vi.spyOn(Snapshot.prototype, "read");
    const wasRead = () => read.mock.calls.some(([{ path }]) => path === box.path(file));
    await apply(box, (workspace) => planSync(workspace, {}));
    expect(wasRead()).toBe(false);
    expect(await refusals(box)).toEqual([`${agent} restriction-lost`]);
    expect(wasRead()).toBe(true);
    read.mockRestore();
  },
);

test("a broken hooks.json of Codex stops a rename", async () => {
  const box = sandbox({
    ".codex/config.toml": '[mcp_servers.db]\ncommand = "srv"\n',
    ".codex/hooks.json": "{",
  });
  expect(await refusals(box)).toEqual(["codex restriction-lost"]);
});

test.each([
  ["db-prod-wipe", false],
  ["db-products", true],
])("beside a server db-prod, a Copilot hook for %s stops a rename of db: %s", async (matcher, isLost) => {
  const box = holding("copilot", "db", { [HOOK_FILES.copilot]: hooking(hook(matcher)) });
  box.write("~/.copilot/mcp-config.json", { mcpServers: { "db-prod": { command: "prod" } } });
  expect(await refusals(box)).toHaveLength(isLost ? 1 : 0);
});

test.each([
  [hook("mcp__.*", '"$CLAUDE_PROJECT_DIR"/.claude/guard.sh'), true],
  [{ command: "python3 ~/guard.py --strict" }, true],
  [{ command: "$(git rev-parse --show-toplevel)/.claude/guard.sh" }, true],
  [{ command: "jq -e '.tool_name != \"mcp__db__wipe\"'" }, true],
  [{ command: "guard", if: "mcp__db__wipe" }, true],
  [hook("Bash", ".claude/guard.sh"), false],
  [{ command: ".claude/both.sh" }, false],
  [{ command: "cat >> calls.log" }, false],
])(
  "a hook that leaves the server's name to its command, as %j, stops a rename: %s",
  async (given, isLost) => {
    const box = holding("claude", "db", {
      [HOOK_FILES.claude]: hooking(given),
      ".claude/guard.sh": "case $tool in mcp__db__*) exit 2;; esac",
      ".claude/both.sh": "case $tool in mcp__db__*|mcp__store__*) exit 2;; esac",
      "~/guard.py": 'deny = tool == "mcp__db__wipe"',
      "calls.log": "mcp__db__wipe",
    });
    expect(await refusals(box)).toHaveLength(isLost ? 1 : 0);
  },
);

test("the name of a hook's script is not taken for a tool", async () => {
  const box = holding("copilot", "db", {
    [HOOK_FILES.copilot]: hooking({ bash: "./db-guard.sh" }),
    "db-guard.sh": "exit 0",
  });
  expect(await refusals(box)).toEqual([]);
});

test.each([
  ["opencode", ".opencode/plugins/guard.js", 'if (input.tool === "db_wipe") throw new Error();', true],
  ["opencode", "~/.config/opencode/plugin/guard.ts", "/^(db|x)_/.test(input.tool)", true],
  ["kilo", ".kilo/plugin/guard.js", "input.tool.startsWith('db_')", true],
  ["opencode", ".opencode/plugins/guard.js", '["db_wipe", "store_wipe"].includes(input.tool)', false],
  ["opencode", ".opencode/plugins/log.js", "const path = db_path; log(path, input.tool);", false],
  ["opencode", ".opencode/plugins/log.js", 'log("./data/db_calls", "db_calls.json", input.tool)', false],
  ["opencode", ".opencode/plugins/idle.js", 'onIdle(() => backUp(config["db_path"]))', false],
  ["opencode", "plugins/app.js", '"db_wipe"', false],
])("in %s, a plugin %s with `%s` stops a rename: %s", async (agent, file, code, isLost) => {
  const mcp = { db: { type: "local", command: ["srv"] } };
  const box = sandbox({ ".mcpctl.json": { agents: [agent] }, [`${agent}.json`]: { mcp }, [file]: code });
  expect(await refusals(box)).toHaveLength(isLost ? 1 : 0);
});

const READS_TOOL = "tool=$(jq -r .toolName)\n";

test.each([
  ["copilot", "docker", `${READS_TOOL}docker-compose ps`, false],
  ["copilot", "git", `${READS_TOOL}command -v git-lfs || echo "Install git-lfs"`, false],
  ["copilot", "db", `${READS_TOOL}npm run db-migrate >> "$HOME/db-calls" 2> "db-errors.log"`, false],
  ["copilot", "db", 'notify-send "db-backup is done"', false],
  ["copilot", "db", `${READS_TOOL}[ "$tool" = db-wipe ] && exit 1`, true],
  ["copilot", "db", `${READS_TOOL}case $tool in\n  bash|db-*) exit 1;;\nesac`, true],
  ["copilot", "db", `${READS_TOOL}for denied in db-wipe db-drop; do :; done`, true],
  ["copilot", "db", "grep -qE 'bash|db-(wipe|drop)' && exit 1", true],
  ["copilot", "db", `grep -q '"toolName":"db-wipe"' && exit 1`, true],
  ["copilot", "db", "grep -q db-wipe && store-alert", true],
  ["copilot", "db", "grep -qE 'db-wipe|store-wipe' && exit 1", false],
  ["kiro", "github", `${READS_TOOL}git push "git@github.com:me/log"`, false],
  ["kiro", "playwright", `${READS_TOOL}npx @playwright/test`, false],
  ["kiro", "db", `${READS_TOOL}[[ $tool == @db/* ]] && exit 2`, true],
  ["claude", "db", "# For example: mcp__db__wipe\nexit 0", false],
  ["claude", "db", "# Soon also mcp__store__wipe\ngrep -q mcp__db__wipe && exit 2", true],
])("in %s, a rename of %s is stopped by the script %j: %s", async (agent, old, script, isLost) => {
  const box = holding(agent, old, {
    [HOOK_FILES[agent]]: hooking({ command: "./guard.sh" }),
    "guard.sh": script,
  });
  expect(await refusals(box, old)).toHaveLength(isLost ? 1 : 0);
});

test.each([
  [{ bash: "npm run db-migrate" }, false],
  [{ bash: "./deny.sh --tool db-wipe" }, true],
  [{ bash: '"./my checks/guard.sh"' }, true],
  [{ bash: "hooks/guard.sh|tee log" }, true],
  [{ bash: "./guard.sh", cwd: "hooks" }, true],
])("the Copilot hook %j stops a rename: %s", async (given, isLost) => {
  const box = holding("copilot", "db", {
    [HOOK_FILES.copilot]: hooking(given),
    "my checks/guard.sh": "grep -q db-wipe && exit 1",
    "hooks/guard.sh": "grep -q db-wipe && exit 1",
  });
  expect(await refusals(box)).toHaveLength(isLost ? 1 : 0);
});
