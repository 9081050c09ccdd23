import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { REPOSITORY, sandbox } from "../support/sandbox.ts";
import { leftovers } from "./plans.ts";

const HAS_TOOLS = ["setfattr", "setfacl"].every((name) => which.sync(name, { nothrow: true }));
const CODEX = "~/.codex/config.toml";
const ADD = "add x -s user -a codex -- node";

const on = (box, file, line) => {
  const [program, ...args] = line.split(" ");
  return execFileSync(program, [...args, box.path(file)], { encoding: "utf8" });
};
/** Access control lists are among them. */
const attributesOf = (box, file) =>
  on(box, file, "getfattr --absolute-names --dump --match=- --encoding=hex");

function start() {
  const box = sandbox({ [CODEX]: "# mine\n" });
  chmodSync(box.path(CODEX), 0o644);
  return box;
}

describe.runIf(HAS_TOOLS || (process.env.CI && process.platform === "linux"))("extended attributes", () => {
  test("stay through a write and its undo, and the file is still replaced whole", async () => {
    const box = start();
    on(box, CODEX, "setfattr -n user.xdg.tags -v 0x00ff41");
    on(box, CODEX, "setfattr -n user.empty");
    const [before, { ino }] = [attributesOf(box, CODEX), statSync(box.path(CODEX))];
    expect(await box.mcpctl(ADD)).toMatchObject({ code: 0 });
    expect(attributesOf(box, CODEX)).toBe(before);
    expect(statSync(box.path(CODEX)).ino).not.toBe(ino);
    expect(await box.mcpctl("undo")).toMatchObject({ code: 0 });
    expect(attributesOf(box, CODEX)).toBe(before);
  });

  test.each([
    ["a list that shuts one user out, and leaves an ordinary mode", CODEX, "setfacl -m u:65534:-"],
    ["no list, in a directory that gives new files one", "~/.codex", "setfacl -d -m u:65534:r"],
  ])("a file with %s stays so", async (_, path, line) => {
    const box = start();
    on(box, path, line);
    const before = attributesOf(box, CODEX);
    expect(await box.mcpctl(ADD)).toMatchObject({ code: 0 });
    expect(box.data(CODEX).mcp_servers).toHaveProperty("x");
    expect(attributesOf(box, CODEX)).toBe(before);
    expect(leftovers(box)).toEqual([]);
  });

  test("stay on the secret store", async () => {
    const [box, store] = [sandbox(), "~/.mcpctl/secrets.json"];
    await box.mcpctl("secret set A", { input: "first" });
    on(box, store, "setfattr -n user.xdg.robots.backup -v false");
    expect(await box.mcpctl("secret set B", { input: "second" })).toMatchObject({ code: 0 });
    expect(attributesOf(box, store)).toContain("user.xdg.robots.backup");
  });
});

test("a file is written without the optional binary too", async () => {
  const box = start();
  for (const part of ["bin", "dist", "package.json"])
    cpSync(join(REPOSITORY, part), box.path(`../copy/${part}`), { recursive: true });
  const args = [box.path("../copy/bin/mcpctl.cjs"), ...ADD.split(" ")];
  expect(await box.run(process.execPath, args)).toMatchObject({ code: 0 });
  expect(box.data(CODEX).mcp_servers).toHaveProperty("x");
});
