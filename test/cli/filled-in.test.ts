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
  ])("is masked by `%s`", async (command, masked) => {
    const { stdout } = await (await filledIn()).mcpctl(command, { env });
    expect(stdout).toMatch(masked);
    expect(stdout).not.toContain("marlin");
  });
});

test("an ordinary edit of Gemini's entry is shown", async () => {
  const box = sandbox();
  await box.mcpctl("add db -- srv plain ${SHOP}");
  box.write(GEMINI, box.read(GEMINI).replace("plain", "edited"));
  expect((await box.mcpctl("get db -a gemini")).stdout).toContain("edited ${SHOP}");
});
