import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const GEMINI = ".gemini/settings.json";

/** As `gemini mcp add` leaves the file's other servers. */
async function filledIn() {
  const box = sandbox();
  await box.mcpctl("add db -e LOGIN=${SHOP} -- srv plain ${SHOP}");
  await box.mcpctl("add web https://x.test/mcp -H X-Shop:${SHOP}");
  box.write(GEMINI, box.read(GEMINI).replaceAll("${SHOP}", "marlin"));
  return box;
}

describe.each([
  ["set", { SHOP: "marlin" }],
  ["unset", {}],
])("a plain word that Gemini CLI filled in from a variable that is %s here", (_, env) => {
  test.each([
    ["get db", /srv\n +args +plain \*{4}/],
    ["get web --json", /"headers.X-Shop": "\*{4}/],
    ["list -a gemini", /srv plain \*{4}/],
    ["remove db --dry-run", /"LOGIN": "\*{4}/],
    ["add next --dry-run -- srv", /"X-Shop": "\*{4}/],
    ["add db -- srv other", /gemini +plain \*{4}/],
    ["add db --force -- srv", /env.LOGIN: \*{4}/],
    ["set db -e LOGIN=other --json", /"before": "\*{4}/],
  ])("is masked by `%s`", async (command, masked) => {
    const { stdout } = await (await filledIn()).mcpctl(command, { env });
    expect(stdout).toMatch(masked);
    expect(stdout).not.toContain("marlin");
  });
});

test.each([
  ["sync", /gemini +plain \*{4}/],
  ["sync --check", /gemini +plain \*{4}/],
  ["sync --prefer claude", /env.LOGIN: \*{4}\w+ -> \$\{SHOP\}/],
])("`%s` masks a value that may as well be an edit", async (command, masked) => {
  const { stdout } = await (await filledIn()).mcpctl(command);
  expect(stdout).toMatch(masked);
  expect(stdout).not.toContain("marlin");
});

test("the preview of an undo masks the value that a sync took out", async () => {
  const [box, options] = [await filledIn(), { env: { SHOP: "marlin" } }];
  await box.mcpctl("sync", options);
  const { stdout } = await box.mcpctl("undo --dry-run", options);
  expect(stdout).toMatch(/\+ +"LOGIN": "\*{4}/);
  expect(stdout).not.toContain("marlin");
});

test("an ordinary edit of Gemini's entry is shown", async () => {
  const box = sandbox();
  await box.mcpctl("add db -- srv plain ${SHOP}");
  box.write(GEMINI, box.read(GEMINI).replace("plain", "edited"));
  expect((await box.mcpctl("get db -a gemini")).stdout).toContain("edited ${SHOP}");
});
