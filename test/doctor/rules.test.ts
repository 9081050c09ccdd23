import { describe, expect, test } from "vitest";
import { examine } from "../../src/doctor/examine.ts";
import { isFixable } from "../../src/doctor/finding.ts";
import { planFixes } from "../../src/doctor/fix.ts";
import { storeSecrets } from "../../src/doctor/move-secrets.ts";
import { execute } from "../../src/store/execute.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { sandbox } from "../support/sandbox.ts";
import { CASES } from "./cases.ts";

/** Every fixture is untrusted and in one agent only. These two rules have tests of their own. */
const BACKGROUND = ["not-trusted", "drift"];

function setUp(fixture) {
  const box = sandbox();
  const { env, cwd = box.project, ...files } = typeof fixture === "function" ? fixture(box) : fixture;
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  const host = { ...box.host, cwd, env: { ...box.env, ...env } };
  const findings = async () =>
    (await examine(new Workspace(host), {})).findings.filter(({ rule }) => !BACKGROUND.includes(rule));
  return { box, host, files, findings };
}

describe.each(CASES)("%s: %s", (rule, _what, faulty, healthy, { fixed, also, ...expected } = {}) => {
  test("is the one finding, and its healthy twin has none", async () => {
    const found = (await setUp(faulty).findings()).filter((finding) => finding.rule !== also);
    expect(found.map((finding) => finding.rule)).toEqual([rule]);
    for (const [key, value] of Object.entries(expected)) {
      expect(found[0][key], key).toEqual(value instanceof RegExp ? expect.stringMatching(value) : value);
    }
    expect(`${found[0].message} ${found[0].hint}`).not.toMatch(/ghp_|hunter2|\*\*\*\*|undefined/);
    expect(isFixable(found[0])).toBe(!!fixed);
    expect((await setUp(healthy).findings()).map(({ message }) => message)).toEqual([]);
  });

  if (!fixed) return;
  test("is gone after the fix", async () => {
    const { box, host, findings } = setUp(faulty);
    const outcome = await execute(host, "fix", (snapshot) =>
      planFixes(new Workspace(host, snapshot), {}, []),
    );
    await storeSecrets(host, outcome.secrets);
    expect(outcome.skipped).toEqual([]);
    expect((await findings()).map(({ message }) => message)).toEqual([]);
    const twin = setUp(healthy);
    for (const path of fixed === true ? Object.keys(twin.files) : []) {
      expect(box.data(path), path).toEqual(twin.box.data(path));
    }
  });
});
