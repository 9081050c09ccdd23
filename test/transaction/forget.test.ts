import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENT_IDS, editServers, serversIn, setServers, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { KEYS, mcpctlInTerminal } from "../support/terminal.ts";
import { journalText, STATE } from "./plans.ts";

const [OLD, NEW] = ["first-token-1", "second-token-2"];
const ALL = "-s user -a claude,gemini,codex";
const LOSS = "an undo would write ${API_KEY} instead";
const adding = (token, more = "") => `add s ${ALL} -e API_KEY=${token}${more} -- srv`;

async function run(box, ...commands) {
  let printed = "";
  for (const command of commands) {
    const { code, stdout, stderr } = await box.mcpctl(command);
    expect(code, `${command}\n${stdout}${stderr}`).toBe(0);
    printed = stdout.replace(/\s+/g, " ");
  }
  return printed;
}

function stateText(box) {
  const paths = readdirSync(box.path(STATE), { recursive: true }).map((name) => box.path(`${STATE}/${name}`));
  return paths.map((path) => (statSync(path).isFile() ? readFileSync(path, "utf8") : "")).join("\n");
}

async function shownInEach(box, field) {
  return (await box.json("get s")).servers.map(({ settings }) => settings[field]);
}

const inClaude = (edit) => (box) => editServers(box, "claude", edit, "user");

test.each([
  ["add --force", () => {}, adding(NEW, " --force")],
  ["remove", () => {}, "remove s -s user -y"],
  ["sync", inClaude(({ s }) => Object.assign(s.env, { API_KEY: NEW })), "sync -s user"],
  ["sync --prune", inClaude((servers) => delete servers.s), "sync -s user --prune -y"],
  ["undo", () => {}, "undo"],
])("the secret that %s takes out leaves the journal, and no record goes", async (_name, byHand, command) => {
  const box = sandbox();
  await run(box, adding(OLD));
  expect(stateText(box)).toContain(OLD);
  byHand(box);
  expect(await run(box, command.replace(/^\w+/, "$& --dry-run"))).toContain(LOSS);
  expect(stateText(box)).toContain(OLD);
  expect(await run(box, command)).toContain(LOSS);
  expect(stateText(box)).not.toContain(OLD);
  expect(readdirSync(box.path(`${STATE}/journal`))).toHaveLength(2);
});

test.each(["sync -s user", "add other -- srv"])(
  "a secret that was taken out of every file by hand leaves the journal with `%s`",
  async (command) => {
    const box = sandbox();
    await run(box, adding(OLD), "add first -- srv");
    expect(stateText(box)).toContain(OLD);
    for (const id of AGENT_IDS) editServers(box, id, ({ s }) => delete s.env, "user");
    expect(await run(box, command)).not.toContain("keeps no copy");
    expect(stateText(box)).not.toContain(OLD);
  },
);

test("remove needs a yes for the last copy of a secret, and only for the last", async () => {
  const box = sandbox();
  await run(box, adding(OLD));
  expect(await run(box, "remove s -s user -a codex --dry-run")).not.toContain(LOSS);
  await run(box, "remove s -s user -a codex");
  const before = texts(box, "user");
  const { code, stderr } = await box.mcpctl("remove s -s user");
  expect([code, texts(box, "user")]).toEqual([2, before]);
  expect(stderr.replace(/\s+/g, " ")).toContain(`${LOSS}. Review it with --dry-run, then pass --yes.`);
});

test.each([
  ["n", 1, ["s"]],
  ["y", 0, []],
])("at a terminal, remove names the loss before it asks, and obeys %s", async (key, code, left) => {
  const box = sandbox();
  await run(box, adding(OLD));
  const terminal = mcpctlInTerminal(box, "remove s -s user");
  await terminal.answer("last copy of its secret?", key, KEYS.enter);
  const result = await terminal.finished();
  expect(result.code).toBe(code);
  expect(result.screen).toMatch(/keeps no copy[\s\S]*last copy of its secret\?/);
  expect(Object.keys(serversIn(box, "claude", "user"))).toEqual(left);
});

test("a secret stays, and undo is exact, for as long as a file holds it", async () => {
  const box = sandbox();
  await run(box, adding(OLD));
  const before = texts(box, "user");
  await run(
    box,
    "remove s -s user -a codex -y",
    "undo",
    "move s --from user --to project --allow-secrets -y",
    "undo",
  );
  expect(texts(box, "user")).toEqual(before);
  await run(box, "move s --from user --to project --allow-secrets -y", "remove s -y");
  expect(stateText(box)).not.toContain(OLD);
});

test("a move that replaces a secret forgets it", async () => {
  const box = sandbox();
  await run(
    box,
    adding(OLD),
    `add s -s project -e API_KEY=${NEW} --allow-secrets -- srv`,
    "move s --from project --to user --force -y",
  );
  expect(stateText(box)).not.toContain(OLD);
});

test("undo brings a reference that each agent can read, and goes on to earlier commands", async () => {
  const box = sandbox();
  await run(box, adding(OLD), adding(NEW, " --force"));
  expect(await run(box, "undo --dry-run")).toContain("did not keep, and has ${API_KEY} instead");
  expect(await run(box, "undo")).toContain("did not keep, and has ${API_KEY} instead");
  expect(await shownInEach(box, "env.API_KEY")).toEqual(Array(3).fill("${API_KEY}"));
  expect(serversIn(box, "codex", "user").s).toEqual({ command: "srv", env_vars: ["API_KEY"] });
  expect(stateText(box)).not.toMatch(/-token-/);
  await run(box, "sync -s user --check", "undo");
  expect(AGENT_IDS.map((id) => serversIn(box, id, "user"))).toEqual([{}, {}, {}]);
});

test.each([
  [
    ["-H", `Authorization: Bearer ${OLD}`, "https://x.test/mcp"],
    "headers.Authorization",
    "Bearer ${S_TOKEN}",
  ],
  [
    ["https://hooks.slack.com/services/T1/B1/first_token_1"],
    "url",
    "https://hooks.slack.com/services/T1/B1/${S_TOKEN}",
  ],
  [["--", "srv", "--api-key", OLD], "args", "--api-key ${S_API_KEY}"],
  [["--server-cwd", "/srv", "-e", "PASSWORD=a$first\"b\\c'é", "--", "srv"], "env.PASSWORD", "${PASSWORD}"],
  [["-e", "PASSWORD=first", "--", "srv"], "env.PASSWORD", "${PASSWORD}"],
  [["-e", "TOKEN=${MINE:-first-token-1}", "--", "srv"], "env.TOKEN", "${MINE}"],
])("the secret of %j comes back as a reference", async (words, field, expected) => {
  const box = sandbox();
  await run(box, ["add", "s", ...ALL.split(" "), ...words], "remove s -s user -y");
  expect(stateText(box)).not.toMatch(/(?<!"order":")first/);
  await run(box, "undo");
  expect(await shownInEach(box, field)).toEqual(Array(3).fill(expected));
});

test("a password that is also an ordinary word goes only where it is the password", async () => {
  const box = sandbox();
  const entry = (password) => ({
    command: "postgres",
    args: [`postgres://postgres:${password}@db/postgres`],
  });
  setServers(box, "claude", { s: entry("postgres"), other: { command: "postgres" } }, "user");
  await run(box, "remove s -s user -y");
  expect(stateText(box)).not.toContain(":postgres@");
  await run(box, "undo");
  expect(serversIn(box, "claude", "user").s).toEqual(entry("${S_TOKEN}"));
});

test("undo keeps the entry's comments and place, less a token in a comment", async () => {
  const file = "~/.codex/config.toml";
  const text = `[mcp_servers.s]\n# why\ncommand = "srv"\n# TOKEN = "${NEW}"\nenv = { API_KEY = "${OLD}" }\n\n[mcp_servers.z]\ncommand = "z"\n`;
  const box = sandbox({ [file]: text });
  await run(box, "remove s -s user -y");
  expect(stateText(box)).not.toMatch(/-token-/);
  await run(box, "undo");
  expect(box.read(file)).toMatch(
    /^\[mcp_servers\.s\]\n# why\n.*env_vars = \["API_KEY"\].*\[mcp_servers\.z\]/s,
  );
});

test("undo keeps the comments beside a secret that the file spelled with escapes", async () => {
  const file = "~/.codex/config.toml";
  const text = '[mcp_servers.s]\n# why\ncommand = "srv"\nenv = { API_KEY = "old-token-1\\"and\\\\more" }\n';
  const box = sandbox({ [file]: text });
  await run(box, "remove s -s user -y");
  expect(stateText(box)).not.toMatch(/-token-/);
  await run(box, "undo");
  expect(box.read(file)).toContain("# why");
});

test("what only looks like a secret comes back to the byte", async () => {
  const file = "~/.codex/config.toml";
  const text =
    '[mcp_servers.s]\nurl = "https://x.test"\nauth = "chatgpt"\nenv_http_headers = { X-Api-Key = "MINE" }\n';
  const box = sandbox({ [file]: text });
  await run(box, "remove s -s user -y", "undo");
  expect(box.read(file)).toBe(text);
});

test("a record that cannot be read loses the secret too", async () => {
  const damaged = `${STATE}/journal/1.json.unreadable`;
  const box = sandbox({ [damaged]: `{"before": "${OLD}", ` });
  await run(box, adding(OLD), "remove s -s user -y");
  expect(box.read(damaged)).toBe('{"before": "<forgotten:API_KEY>", ');
});

/** The first release wrote these for `add plain`, `add s` with one token, and `add s --force` with another. */
function withReleasedJournal() {
  const box = sandbox();
  const files = JSON.parse(readFileSync(join(import.meta.dirname, "journal-version-1.json"), "utf8"));
  for (const [path, text] of Object.entries<string>(files))
    box.write(path, text.replaceAll("{ROOT}", box.root));
  return box;
}

test("a journal of the first release opens, and undoes to the byte", async () => {
  const box = withReleasedJournal();
  await run(box, "undo");
  expect(serversIn(box, "codex", "user").s.env).toEqual({ API_KEY: OLD });
  expect(journalText(box)).not.toContain(NEW);
  await run(box, "undo", "undo");
  expect(texts(box, "user")).toEqual([undefined, undefined, '# mine\nmodel = "m"\n']);
});

test("the secrets that the first release left in its journal go with the next write", async () => {
  const box = withReleasedJournal();
  await run(box, "add other -- srv");
  expect(stateText(box)).not.toContain(OLD);
  await run(box, "remove s -s user -y");
  expect(stateText(box)).not.toMatch(/-token-/);
});

test("undo keeps the comments beside a password that reads like a word", async () => {
  const box = sandbox();
  const text = (password) =>
    `{"mcpServers": {"db": {\n  // The shop's data\n  "command": "srv", "args": ["--password", "${password}"]\n}}}\n`;
  box.write("~/.gemini/settings.json", text("marlin"));
  await box.mcpctl("remove db -s user -y");
  expect((await box.run("grep", ["-rl", "marlin", box.home])).stdout).toBe("");
  await box.mcpctl("undo -y");
  expect(box.read("~/.gemini/settings.json")).toBe(text("${DB_PASSWORD}"));
});

test.each([
  [
    "~/.gemini/settings.json",
    (password) =>
      `{"mcpServers": {"postgres": {\n  // The shop's data\n  "command": "postgres-mcp",\n  "args": ["--user", "postgres", "--password", "${password}", "postgres"] /* last */\n}}}\n`,
    "${POSTGRES_PASSWORD}",
  ],
  [
    "~/.gemini/settings.json",
    (password) =>
      `{"mcpServers": {"postgres": {\n  // The shop's data\n  "command": "srv", "args": ["postgres://postgres:${password}@db/postgres"]\n}}}\n`,
    "${POSTGRES_TOKEN}",
  ],
])(
  "undo keeps the comments beside a password that is another word of the entry too (%#)",
  async (file, text, reference) => {
    const box = sandbox({ [file]: text("postgres") });
    await run(box, "remove postgres -s user -y");
    expect(stateText(box)).not.toMatch(/postgres:postgres@|password\W+postgres/);
    await run(box, "undo -y");
    expect(box.read(file)).toBe(text(reference));
  },
);

test("such a password leaves the entry's comments, and the rest of them stays", async () => {
  const file = "~/.codex/config.toml";
  const text = `[mcp_servers.s]\n# why\ncommand = 'marlin-mcp' # log in with marlin\nenv = { USER = 'marlin', PASSWORD = 'marlin' }\n`;
  const box = sandbox({ [file]: text });
  await run(box, "remove s -s user -y");
  expect(stateText(box)).not.toMatch(/with marlin|PASSWORD\W+marlin/);
  await run(box, "undo -y");
  expect(box.read(file)).toContain("# why\ncommand = 'marlin-mcp' # log in with <forgotten:PASSWORD>\n");
  expect(box.data(file).mcp_servers.s).toMatchObject({ env: { USER: "marlin" }, env_vars: ["PASSWORD"] });
});
