import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { examine } from "../../src/doctor/examine.ts";
import { isFixable } from "../../src/doctor/finding.ts";
import { planFixes } from "../../src/doctor/fix.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { AGENT_IDS, apply, FILES, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

const KEYS = `command args env cwd url httpUrl type headers http_headers timeout tool_timeout_sec includeTools
  disabled_tools excludeTools disabled transport agrs toString`.split(/\s+/);
const TEXTS = [
  "node",
  "node -v",
  "~/x",
  "$A_B",
  "${A_B}",
  "${A:-${B}}",
  "a,b",
  "x*",
  "",
  "http",
  "45",
  "\0",
  "https://example.test/sse",
];
const scalar = fc.oneof(fc.constantFrom(...TEXTS), fc.constantFrom(0, 45, 1.5, true));
const value = fc.oneof(
  scalar,
  fc.array(scalar, { maxLength: 2 }),
  fc.dictionary(fc.constantFrom("A_B", "PYTHONPATH", "toString"), scalar),
);
const entry = fc
  .tuple(
    fc.constantFrom({}, { command: "node" }, { url: "https://example.test/mcp" }),
    fc.dictionary(fc.constantFrom(...KEYS), value, { maxKeys: 3 }),
  )
  .map(([sound, rest]) => ({ ...sound, ...rest }));

/** Fixes all that can be fixed, and returns the fixable findings that remain without a stated reason. */
async function leftAfterFixing(box) {
  const { skipped } = await apply(box, (workspace) => planFixes(workspace, {}, []));
  const { findings } = await examine(new Workspace(box.host), {});
  const isExplained = ({ server }) => skipped.some(({ name }) => name === server);
  return findings
    .filter((finding) => isFixable(finding) && !isExplained(finding))
    .map(({ message }) => message);
}

test("no entry makes doctor throw, and one run of fixes leaves nothing to fix", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...AGENT_IDS),
      fc.array(entry, { maxLength: 8, size: "max" }),
      async (id, entries) => {
        const box = sandbox({ ".claude/settings.json": { env: { ODD: { toString: 1 } } } });
        const big = id === "codex" ? { big: { command: "node", args: ["$A_B"], note: 2n ** 62n } } : {};
        setServers(box, id, { ...entries, ...big });
        expect(await leftAfterFixing(box)).toEqual([]);
      },
    ),
    { numRuns: 100 },
  );
});

// A directory with claude/, gemini/ and codex/ folders of real files. None of their servers is started.
const CORPUS = process.env.MCPCTL_CORPUS;

test.runIf(CORPUS)("one run of fixes leaves nothing to fix in real files", async () => {
  for (const id of AGENT_IDS) {
    for (const name of readdirSync(join(CORPUS, id))) {
      const box = sandbox({ [FILES.project[id]]: readFileSync(join(CORPUS, id, name)) });
      expect(await leftAfterFixing(box), name).toEqual([]);
    }
  }
});
