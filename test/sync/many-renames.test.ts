import { expect, test, vi } from "vitest";
import { planSync } from "../../src/sync/plan.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { apply, serversIn, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const LOCAL = ".claude/settings.local.json";

/** How many views of the files a sync makes after `count` renames. Each view reads whole tables anew. */
async function viewsFor(count, addedArgs) {
  const names = Array.from({ length: count }, (_, index) => `s${index}`);
  const byName = (make, suffix = "") => Object.fromEntries(names.map((name) => [name + suffix, make(name)]));
  const box = sandbox({
    ".mcpctl.json": { pins: byName(() => ["claude", "codex"]), groups: { all: names } },
    [LOCAL]: { permissions: { deny: names.map((name) => `mcp__${name}__drop`) } },
  });
  const servers = (suffix, more) =>
    byName((name) => ({ command: "npx", args: ["pkg", name, ...more] }), suffix);
  setServers(box, "claude", servers("", []));
  await apply(box, planSync);
  setServers(box, "claude", servers("-new", addedArgs));

  const views = vi.spyOn(Workspace.prototype, "seenThrough");
  await apply(box, planSync);
  const { length } = views.mock.calls;
  views.mockRestore();
  for (const name of names) {
    expect(serversIn(box, "codex")[`${name}-new`].disabled_tools).toEqual(["drop"]);
    expect(box.data(LOCAL).permissions.deny).toContain(`mcp__${name}-new__drop`);
  }
  if (addedArgs.length === 0) {
    expect(box.data(".mcpctl.json").pins).toEqual(byName(() => ["claude", "codex"], "-new"));
    expect(box.data(".mcpctl.json").groups.all).toEqual(names.map((name) => `${name}-new`));
  }
  return length;
}

test.each([
  ["renames", []],
  ["edited renames", ["--fast"]],
])("more %s take no more views of the files", async (_what, addedArgs) => {
  expect(await viewsFor(12, addedArgs)).toBe(await viewsFor(2, addedArgs));
});
