import { split } from "shlex";
import { expect, test } from "vitest";
import { commit, git, tryGit } from "../support/git.ts";
import { sandbox } from "../support/sandbox.ts";

const SELECTED = { ".mcpctl.json": { agents: ["claude", "cursor", "vscode"] } };
const PROMPTED = { command: "srv", env: { TOKEN: "${input:token}" } };

const inVsCode = (servers) => ({
  ".vscode/mcp.json": { inputs: [{ type: "promptString", id: "token", password: true }], servers },
});
const importIn = (text) => split(/`mcpctl (import [^`]*)` converts/.exec(text)[1]);

test.each([
  ["an input", "vscode", "s", inVsCode({ s: PROMPTED })],
  [
    "a variable's full path",
    "vscode",
    "s",
    inVsCode({ s: { command: "srv", env: { DB: "${workspaceFolder}/db" } } }),
  ],
  ["a name with a space", "vscode", "my s", inVsCode({ "my s": PROMPTED })],
  [
    "a bare variable",
    "cursor",
    "s",
    { ".cursor/mcp.json": { mcpServers: { s: { command: "srv", args: ["${AUTH}"] } } } },
  ],
])("sync, doctor and import all name the import that converts %s", async (_what, from, name, files) => {
  const box = sandbox({ ...SELECTED, ...files });
  const advised = importIn((await box.mcpctl("sync")).stdout);
  expect(importIn((await box.mcpctl("sync --check")).stdout)).toEqual(advised);
  expect(importIn((await box.mcpctl("doctor --offline")).stdout)).toEqual(advised);
  expect(importIn((await box.mcpctl(`import --from ${from}`)).stderr)).toEqual(advised);

  expect((await box.mcpctl(advised)).code).toBe(0);
  expect(Object.keys(box.data(".mcp.json").mcpServers)).toEqual([name]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("`agents add` names one import for all that it converts, and for no other entry", async () => {
  const box = sandbox(
    inVsCode({
      a: PROMPTED,
      b: { ...PROMPTED, command: "other" },
      file: { command: "srv", envFile: ".env" },
      sandboxed: { command: "srv", sandboxEnabled: true },
      setting: { command: "srv", args: ["${config:a.b}"] },
    }),
  );
  const { stdout } = await box.mcpctl("agents add vscode");
  expect(importIn(stdout).join(" ")).toBe(
    "import a b --from vscode --agent claude,gemini,codex --scope project",
  );
});

test("an entry that is pinned to its agent needs no import", async () => {
  const box = sandbox({ ...SELECTED, ...inVsCode({ s: PROMPTED }) });
  await box.mcpctl("pin s --agent vscode");
  expect((await box.mcpctl("import --from vscode")).stderr).toContain("needs no import");
});

test("`sync --resolve` names the import too", async () => {
  const box = sandbox({ ...SELECTED, ...inVsCode({ s: PROMPTED }) });
  await box.mcpctl("add first -- first");
  commit(box);
  git(box, "checkout --quiet -b theirs");
  await box.mcpctl("add a -- a");
  commit(box);
  git(box, "checkout --quiet main");
  await box.mcpctl("add b -- b");
  commit(box);
  expect(tryGit(box, "merge theirs").status).toBe(1);
  expect((await box.mcpctl("sync --resolve")).stdout).toContain("`mcpctl import s --from vscode");
});
