import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { editServers } from "../support/configs.ts";
import { fixture, REPOSITORY, sandbox } from "../support/sandbox.ts";

const BLOCK = /^```(sh|console)\n(.*?)^```$/gms;
const SEPARATOR = "--- the next command ---";

const commandsIn = (transcript) => transcript.match(/(?<=^\$ ).*/gm);
const fenced = (kind, text) => `\`\`\`${kind}\n${text}\`\`\``;

/** A machine on which the three default agents count as installed. */
function machine(files) {
  const box = sandbox(files);
  Object.assign(box.env, {
    PATH: [box.bin, fixture("placeholder-agents"), "/usr/bin", "/bin"].join(delimiter),
    NODE_OPTIONS: `--require ${JSON.stringify(join(REPOSITORY, "test/support/bare-machine.cjs"))}`,
    SANDBOX_ROOT: box.root,
  });
  return box;
}

/** Types the steps into one shell, and returns what each printed. */
async function outputsOf(box, steps) {
  const script = ["exec 2>&1", ...steps.map((step) => `${step}\necho '${SEPARATOR}'`)].join("\n");
  const { stdout } = await box.run("bash", ["-c", script]);
  const outputs = stdout.split(`${SEPARATOR}\n`).slice(0, -1);
  expect(outputs, stdout).toHaveLength(steps.length);
  return outputs;
}

/**
 * Follows a page as its reader would, and returns it with what was really printed.
 * An `sh` block must succeed and print nothing. In a `console` block, each `$` line is followed by its output.
 */
async function followed(box, page) {
  const steps = [...page.matchAll(BLOCK)].flatMap(([, kind, text]) =>
    kind === "sh" ? `set -e\n${text}set +e` : commandsIn(text),
  );
  const outputs = await outputsOf(box, steps);
  return page.replace(BLOCK, (block, kind, text) => {
    if (kind === "sh") {
      expect(outputs.shift()).toBe("");
      return block;
    }
    const screens = commandsIn(text).map((command) => `$ ${command}\n${outputs.shift()}`);
    return fenced(kind, screens.join("\n"));
  });
}

test("the getting-started page shows what its commands print; `npm run docs` rewrites it", async () => {
  const path = join(REPOSITORY, "docs/getting-started.md");
  const box = machine();
  box.env.TMPDIR = box.root;

  const page = await followed(box, readFileSync(path, "utf8"));
  expect(page).toContain("2 answered: no problems");
  await expect(
    page.replaceAll(box.root, "/tmp").replace(/\/tmp\/tmp\.\w+/g, "/tmp/tmp.XXXXXXXXXX"),
  ).toMatchFileSnapshot(path);
});

/** The README's first command, without the install, which test/install.test.ts covers. */
async function withFirstResult(opening) {
  const [, command] = opening.match(/^npm install [^&]* && (.*?)^```$/ms);
  const box = machine();
  const [result] = await outputsOf(box, [command]);
  expect(result.match(/(?<=^ +(?:warning|error) ).*/gm)).toEqual(["bridge-signed-out"]);
  const mainLines = result.match(/^(?:add |\d+ server).*\n/gm).join("");
  return opening.replace(/^```text\n.*?^```$/ms, () => fenced("text", mainLines));
}

/** A project in which Gemini CLI alone has `db`, and `search` needs a variable that two agents withhold. */
async function projectInUse() {
  const server = `await import(${JSON.stringify(fixture("servers/minimal.cjs"))});`;
  const needsKey =
    'if (!process.env.SEARCH_KEY) { console.error("SEARCH_KEY is required"); process.exit(1); }';
  const box = machine({ "tools/db.mjs": server, "tools/search.mjs": `${needsKey}\n${server}` });
  box.env.SEARCH_KEY = "test";
  await box.mcpctl("add search -- node tools/search.mjs");
  await box.mcpctl("trust --yes");
  const db = { command: "node", args: ["tools/db.mjs"], includeTools: ["query"] };
  editServers(box, "gemini", (servers) => Object.assign(servers, { db }));
  return box;
}

test("the README shows what its commands print; `npm run docs` rewrites it", async () => {
  const path = join(REPOSITORY, "README.md");
  const [opening, inUse, ...rest] = readFileSync(path, "utf8").split(/(?=^## )/m);
  const sections = [await withFirstResult(opening), await followed(await projectInUse(), inUse), ...rest];
  await expect(sections.join("")).toMatchFileSnapshot(path);
});
