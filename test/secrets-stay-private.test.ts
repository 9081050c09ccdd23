import { chmodSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { FILES, serversIn, setServers } from "./support/configs.ts";
import { sandbox } from "./support/sandbox.ts";

const TOKEN = "planted-token-1";
const CODEX = FILES.user.codex;
const ADD = `add s -s user -a codex -e API_KEY=${TOKEN} -- srv`;

const modeOf = (box, path) => statSync(box.path(path)).mode & 0o777;

async function git(box, cwd, ...commands) {
  for (const command of commands) {
    expect(await box.run("git", command.split(" "), { cwd })).toMatchObject({ code: 0 });
  }
}

function link(box, path, target) {
  mkdirSync(dirname(box.path(path)), { recursive: true });
  symlinkSync(box.path(target), box.path(path));
}

async function dotfiles(box, path, target) {
  box.write("~/dotfiles/codex/config.toml", "");
  link(box, path, target);
  await git(box, "~/dotfiles", "init -q", "add .");
}

async function home(box, init, add) {
  box.write(CODEX, "");
  await git(box, "~/", init, `${add} .codex/config.toml`);
}

const YADM = ".local/share/yadm/repo.git";
const SET_UPS = {
  "a link to the file": (box) => dotfiles(box, CODEX, "~/dotfiles/codex/config.toml"),
  "a link to its directory": (box) => dotfiles(box, "~/.codex", "~/dotfiles/codex"),
  "a home that is a repository": (box) => home(box, "init -q", "add"),
  "a bare repository": (box) => home(box, "init -q --bare .cfg", "--git-dir=.cfg --work-tree=. add"),
  "yadm's repository": (box) => home(box, `init -q --bare ${YADM}`, `--git-dir=${YADM} --work-tree=. add`),
};

test.each(Object.keys(SET_UPS))("a user file that git tracks through %s is guarded", async (name) => {
  const box = sandbox();
  await SET_UPS[name](box);
  const { code, skipped } = await box.json(ADD);
  expect([code, box.read(CODEX)]).toEqual([1, ""]);
  expect(skipped[0].reason).toMatch(/env\.API_KEY holds a literal secret, and git tracks .*config\.toml/);

  // The file beside it is not tracked.
  expect((await box.mcpctl(ADD.replace("codex", "claude"))).code).toBe(0);
  expect((await box.mcpctl(ADD.replace("--", "--allow-secrets --"))).code).toBe(0);
  const { findings } = await box.json("doctor --offline");
  expect(findings.filter(({ rule }) => rule === "secret-literal")).toMatchObject([{ agent: "codex" }]);
});

test.each([
  [{ "private_dot_codex/private_config.toml": "" }, true],
  [{ ".chezmoiroot": "home\n", "home/exact_dot_codex/config.toml": "" }, true],
  [{ "dot_codex/encrypted_config.toml.age": "" }, false],
  [{ "dot_codex/config.toml.tmpl": "" }, false],
])("a user file that chezmoi keeps as %j is guarded: %s", async (source, isGuarded) => {
  const box = sandbox({ [CODEX]: "" });
  for (const [path, text] of Object.entries(source)) box.write(`~/.local/share/chezmoi/${path}`, text);
  const { stdout } = await box.mcpctl(ADD);
  expect(stdout.includes("chezmoi copies")).toBe(isGuarded);
  expect(box.read(CODEX).includes(TOKEN)).toBe(!isGuarded);
});

test.each([
  ["toml", 'sourceDir = "~/my dotfiles"\n'],
  ["yaml", "# sourceDir: ~/old\nsourceDir: '~/my dotfiles'\n"],
  ["json", '{"sourceDir": "~/my dotfiles"}'],
  ["yml", "sourceDir: ~/my dotfiles # moved\r\n"],
  ["yaml", "data:\n  sourceDir: ~/code\nsourcedir: ~/my dotfiles\n"],
])("a user file is guarded in the directory that chezmoi.%s names", async (format, settings) => {
  const box = sandbox({ [CODEX]: "", "~/my dotfiles/dot_codex/config.toml": "" });
  box.write(`~/.config/chezmoi/chezmoi.${format}`, settings);
  expect((await box.mcpctl(ADD)).stdout).toContain("chezmoi copies");
  expect(box.read(CODEX)).toBe("");
});

test("a sourceDir among chezmoi's template data leaves the default directory guarded", async () => {
  const box = sandbox({ [CODEX]: "", "~/.local/share/chezmoi/dot_codex/config.toml": "" });
  box.write("~/.config/chezmoi/chezmoi.toml", '[data]\nsourceDir = "~/code"\n');
  expect((await box.mcpctl(ADD)).stdout).toContain("chezmoi copies");
});

const NO_ANSWER = {
  "git is not installed": { PATH: "/nonexistent" },
  "another user owns the repository": { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" },
  "git's settings are broken": { GIT_CONFIG_COUNT: "many" },
};

test.each([
  ...Object.keys(NO_ANSWER).map((cause) => ["a link to the file", cause]),
  ["a bare repository", "git is not installed"],
])("a file that is kept through %s is guarded when %s", async (name, cause) => {
  const box = sandbox();
  await SET_UPS[name](box);
  const { code, stdout } = await box.mcpctl(ADD, { env: NO_ANSWER[cause] });
  expect([code, box.read(CODEX)]).toEqual([1, ""]);
  expect(stdout.replace(/\s+/g, " ")).toContain("git could not say whether it is tracked");
});

test("git's pathspec settings do not open the guard, and outside a repository no git is needed", async () => {
  const box = sandbox();
  await SET_UPS["a link to the file"](box);
  expect((await box.mcpctl(ADD, { env: { GIT_ICASE_PATHSPECS: "1" } })).code).toBe(1);
  const env = NO_ANSWER["git is not installed"];
  expect((await box.mcpctl(ADD.replace("codex", "claude"), { env })).code).toBe(0);
});

test.each([
  ["sync -s user", "user"],
  ["move s --from project --to user -y", "project"],
  ["import --from .mcp.json -s user -a codex -y", "project"],
])("%s carries no secret into a tracked file", async (command, scope) => {
  const box = sandbox();
  await SET_UPS["a link to the file"](box);
  for (const id of scope === "user" ? ["claude"] : ["claude", "codex"]) {
    setServers(box, id, { s: { command: "srv", env: { API_KEY: TOKEN } } }, scope);
  }
  const { code, stdout } = await box.mcpctl(command);
  expect([code, box.read(CODEX)]).toEqual([1, ""]);
  expect(stdout).toMatch(/git\s+tracks/);
});

test("doctor --fix moves a secret out of a tracked file", async () => {
  const box = sandbox();
  await SET_UPS["a link to the file"](box);
  await box.mcpctl(ADD.replace("--", "--allow-secrets --"));
  await box.mcpctl("doctor --offline --fix -y");
  expect(box.read(CODEX)).not.toContain(TOKEN);
  expect((await box.json("get s")).servers[0].settings["env.API_KEY"]).toBe("${secret:API_KEY}");
});

test("git is asked only when a secret is about to be written", async () => {
  const box = sandbox();
  await SET_UPS["a home that is a repository"](box);
  const env = { GIT_TRACE: box.path("trace") };
  expect((await box.mcpctl("add plain -s user -a codex -e A=${A} -- srv", { env })).code).toBe(0);
  expect(box.exists("trace")).toBe(false);
  await box.mcpctl(ADD, { env });
  expect(box.read("trace").match(/ls-files/g)).toHaveLength(1);
});

test("a webhook URL is kept out of project files", async () => {
  const box = sandbox();
  const { code } = await box.mcpctl(
    "add s -e NOTIFY=https://hooks.slack.com/services/T1/B1/abcdefghijkl -- srv",
  );
  expect([code, serversIn(box, "claude")]).toEqual([1, {}]);
});

test("a user file becomes 0600 when a secret goes in, through a link too, and that is said once", async () => {
  const box = sandbox({ "~/elsewhere.toml": "", ".mcp.json": {} });
  link(box, CODEX, "~/elsewhere.toml");
  for (const path of [CODEX, ".mcp.json"]) chmodSync(box.path(path), 0o644);
  await box.mcpctl("add plain -s user -a codex -e API_KEY=${API_KEY} -- srv");
  await box.mcpctl(ADD.replace("--", "--dry-run --"));
  await box.mcpctl(`add p -s project -a claude --allow-secrets -e API_KEY=${TOKEN} -- srv`);
  expect([modeOf(box, CODEX), modeOf(box, ".mcp.json")]).toEqual([0o644, 0o644]);

  expect((await box.mcpctl(ADD)).stdout.match(/0600/g)).toHaveLength(1);
  expect([modeOf(box, CODEX), lstatSync(box.path(CODEX)).isSymbolicLink()]).toEqual([0o600, true]);
  expect((await box.mcpctl(ADD.replace("add s", "add t"))).stdout).not.toContain("0600");
});
