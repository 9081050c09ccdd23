import { expect, test } from "vitest";
import { serverFromFlags } from "../../src/cli/adding/server-flags.ts";
import { formatTemplate } from "../../src/model/template.ts";
import { fromHere, relocated } from "../../src/operations/relocate.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { serversIn } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const project = () => sandbox({ "sub/s.js": "", "sub/build/x": "", "top.js": "" });

test.each([
  [
    "project",
    "node s.js ./new.db --out=./build/ . ../top.js",
    "node ./sub/s.js ./sub/new.db --out=./sub/build/ ./sub ./top.js",
  ],
  [
    "project",
    "./build/x build @scope/pkg ./top.js ./${X}",
    "./sub/build/x build @scope/pkg ./top.js ./sub/${X}",
  ],
  ["project", "uv --directory build run ./main.py", "uv --directory ./sub/build run ./main.py"],
  ["project", "docker run -v ./build:/data image ./s.js", "docker run -v ./sub/build:/data image ./s.js"],
  [
    "project",
    "/usr/bin/docker run --mount type=bind,src=./build,dst=/b image ./s.js",
    "/usr/bin/docker run --mount type=bind,src=./sub/build,dst=/b image ./s.js",
  ],
  [
    "project",
    "srv --path=./build:./s.js ./build/,../top.js file:./s.js host:./elsewhere",
    "srv --path=./sub/build:./sub/s.js ./sub/build/,./top.js file:./sub/s.js host:./elsewhere",
  ],
  ["user", "node s.js . ./per-project.db", "node ROOT/sub/s.js . ./per-project.db"],
])("typed in a subfolder for %s scope: %s", (scope, line, expected) => {
  const box = project();
  const workspace = new Workspace({ ...box.host, cwd: box.path("sub") });
  const { command, args } = relocated(
    workspace,
    serverFromFlags(line.split(" "), {}),
    fromHere(workspace, scope),
  );
  expect([command, ...args].map(formatTemplate).join(" ")).toBe(expected.replace("ROOT", box.project));
});

test("add, add-json, set, import and move all keep a path at its file", async () => {
  const box = project();
  await box.mcpctl("add s -- node s.js", { cwd: "sub" });
  await box.mcpctl("set s -e DATA=./build", { cwd: "sub" });
  expect(serversIn(box, "codex").s).toMatchObject({ args: ["./sub/s.js"], env: { DATA: "./sub/build" } });
  await box.mcpctl(["add-json", "j", '{"command": "node", "args": ["s.js", "."]}'], { cwd: "sub" });
  expect(serversIn(box, "codex").j.args).toEqual(["./sub/s.js", "."]);
  const inFull = { args: [box.path("sub/s.js")], env: { DATA: box.path("sub/build") } };
  await box.mcpctl("import --from .mcp.json -s user -a gemini");
  expect(serversIn(box, "gemini", "user").s).toMatchObject(inFull);
  expect((await box.mcpctl("move s --to user", { cwd: "sub" })).code).toBe(0);
  expect(serversIn(box, "codex", "user").s).toMatchObject(inFull);
});

test.each([
  ["pkg/a/.vscode/mcp.json", "./pkg/a"],
  ["pkg/a/.cursor/mcp.json", "./pkg/a"],
  ["../other/.vscode/mcp.json", "../other"],
  ["../dotfiles/.cursor/mcp.json", "."],
  ["examples/servers.json", "."],
])("${workspaceFolder} in %s is %s", async (file, folder) => {
  const t = { command: "node", args: ["${workspaceFolder}", "--out=${workspaceFolder}/new.db"] };
  const u = { command: "npm", args: ["start"], cwd: "${workspaceFolder}" };
  const box = sandbox({ [file]: { [file.includes("vscode") ? "servers" : "mcpServers"]: { t, u } } });
  await box.mcpctl(`import --from ${file} -a codex`);
  expect(serversIn(box, "codex")).toMatchObject({
    t: { args: [folder, `--out=${folder}/new.db`] },
    u: { cwd: folder },
  });
});

test("an imported subfolder's paths lead there even if their files are missing, or stand in a command line", async () => {
  const t = { command: "srv", args: ["${workspaceFolder}/package.json", "sqlite:${workspaceFolder}/new.db"] };
  const u = { command: "sh", args: ["-c", "cd ${workspaceFolder} && make"] };
  const box = sandbox({ "pkg/a/.vscode/mcp.json": { servers: { t, u } }, "package.json": {} });
  await box.mcpctl("import --from pkg/a/.vscode/mcp.json -a codex");
  expect(serversIn(box, "codex")).toMatchObject({
    t: { args: ["./pkg/a/package.json", "sqlite:./pkg/a/new.db"] },
    u: { args: ["-c", "cd . && make"], cwd: "./pkg/a" },
  });
});
