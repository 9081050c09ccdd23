import { split } from "shlex";
import { expect, test } from "vitest";
import { editServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

/** The words after `mcpctl` in the command that puts a restriction back. */
const wayBackIn = (text) => split(/`mcpctl (tools [^`]*)` puts the restriction back/.exec(text)[1]);

test.each([
  ["--exclude-tools drop", "project", "drop"],
  ["--exclude-tools drop_*,wipe", "user", "drop_* and wipe"],
  ["--include-tools read,list", "project", "the tools outside its allow-list"],
])("who has lifted `%s` in %s scope is named, with the way back", async (flags, scope, tools) => {
  const box = sandbox();
  await box.mcpctl(`agents add claude gemini codex cursor --scope ${scope} --yes`);
  await box.mcpctl(`add db ${flags} --scope ${scope} -- srv v1`);
  const file = `${scope === "user" ? "~/" : ""}.cursor/mcp.json`;
  const [, ...restricted] = box.data(file).mcpServers.db.args;
  box.write(file, { mcpServers: { db: { command: "srv", args: ["v2"] } } });

  const { findings } = await box.json("doctor --offline");
  const finding = findings.find(({ rule, agent }) => rule === "drift" && agent === "cursor");
  expect(finding.message).toBe(`A sync would stop hiding ${tools}. Cursor has done so already.`);
  const { stdout } = await box.mcpctl("sync");
  expect(stdout).toContain(`db: Cursor has already stopped hiding ${tools}.`);
  expect(wayBackIn(finding.hint)).toEqual(wayBackIn(stdout));

  expect((await box.mcpctl(wayBackIn(stdout))).code).toBe(0);
  const [, ...restored] = box.data(file).mcpServers.db.args;
  expect(restored.toSorted()).toEqual(restricted.with(-1, "v2").toSorted());
  expect((await box.mcpctl("sync")).stdout).toBe("Everything is in sync.\n");
});

test("the way back from a longer allow-list works before any sync", async () => {
  const box = sandbox();
  await box.mcpctl("add db --include-tools read -- srv");
  editServers(box, "gemini", ({ db }) => db.includeTools.push("write"));
  const { stdout } = await box.mcpctl("sync --check");
  expect(stdout).toContain("Gemini CLI has already stopped hiding write.");
  await box.mcpctl(wayBackIn(stdout));
  expect(box.data(".gemini/settings.json").mcpServers.db.includeTools).toEqual(["read"]);
  expect((await box.mcpctl("sync --check")).code).toBe(0);
});

test("a widening that lifts nothing has no way back", async () => {
  const box = sandbox();
  await box.mcpctl("add db --trust --exclude-tools drop -- srv v1");
  editServers(box, "codex", ({ db }) => Object.assign(db, { args: ["v2"] }));
  const { stdout } = await box.mcpctl("sync");
  expect(stdout).toContain("--allow-widening");
  expect(stdout).not.toContain("already");
});

test("an agent that is only losing a tool from its allow-list has lifted nothing", async () => {
  const box = sandbox();
  await box.mcpctl("add db --include-tools read,write -- srv");
  editServers(box, "gemini", ({ db }) => Object.assign(db, { includeTools: ["read", "drop"] }));
  expect((await box.mcpctl("sync")).stdout).toContain(
    "db: Gemini CLI has already stopped hiding drop. `mcpctl",
  );
});
