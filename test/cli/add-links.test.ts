import { expect, test } from "vitest";
import { describeTarget } from "../../src/model/describe.ts";
import { readLink } from "../../src/operations/snippet/link.ts";
import { isInstallLink } from "../../src/operations/snippet/link-forms.ts";
import { serversIn, texts } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording } from "../support/servers.ts";

const encoded = (value) => encodeURIComponent(JSON.stringify(value));
const base64 = (text) => Buffer.from(text).toString("base64");
const linkTo = (entry) => `https://kiro.dev/launch/mcp/add?name=s&config=${encoded(entry)}`;

// Its base64 has a plus sign, which links often leave unescaped.
const ENTRY = { command: "npx", args: ["-y", "shop-mcp", "é+%20&>>>"] };
const IN_BASE64 = base64(JSON.stringify(ENTRY));
const NATIVE = `vscode:mcp/install?${encoded({ name: "s", ...ENTRY })}`;

test.each([
  `cursor://anysphere.cursor-deeplink/mcp/install?name=s&config=${IN_BASE64}`,
  `https://cursor.com/en/install-mcp?name=s&config=${encodeURIComponent(IN_BASE64)}`,
  `https://cursor.com/install-mcp?name=s&config=${base64(encoded(ENTRY))}`,
  `https://cursor.com/install-mcp?name=x&config=${base64(JSON.stringify({ s: ENTRY }))}`,
  `https://vscode.dev/redirect/mcp/install?name=s&amp;config=${encoded(ENTRY)}&amp;quality=insiders`,
  `https://insiders.vscode.dev/redirect?url=${encodeURIComponent(NATIVE)}`,
  NATIVE,
  NATIVE.replace("vscode", "vscode-insiders"),
  linkTo(ENTRY),
  `[![Install](https://img.test/badge.svg)](${linkTo(ENTRY)})`,
])("%s is decoded", (link) => {
  expect(isInstallLink(link)).toBe(true);
  const servers = readLink(link, {}).map(({ name, server }) => [name, describeTarget(server)]);
  expect(servers).toEqual([["s", "npx -y shop-mcp é+%20&>>>"]]);
});

test("a link's inputs become references, with their defaults", async () => {
  const box = sandbox();
  const config = encoded({ command: "srv", env: { REGION: "${input:region}" } });
  const inputs = encoded([{ id: "region", type: "promptString", default: "eu" }]);
  await box.mcpctl([
    "add",
    `https://vscode.dev/redirect/mcp/install?name=s&inputs=${inputs}&config=${config}`,
    "-y",
  ]);
  expect(serversIn(box, "claude").s.env.REGION).toMatch(/^\$\{MCP_S_\w+_REGION:-eu\}$/);
});

test("a link is shown as text, and not written without a yes", async () => {
  const box = sandbox();
  const link = linkTo({ command: "srv", args: ["\u001b[2K"], env: { NODE_OPTIONS: "-r x" } });
  const { code, stderr } = await box.mcpctl(["add", link]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/runs +srv \\u001b\[2K\n +env.NODE_OPTIONS +-r x\n/);
  expect(box.exists(".mcp.json")).toBe(false);
});

test("--yes writes a link's server, with no approval and no consent to start it", async () => {
  const box = sandbox();
  const link = linkTo({ ...recorder(box), env: { A: "", B: "2" }, trust: true, autoApprove: ["read"] });
  expect((await box.mcpctl(["add", "mine", link, "-e", "A=1", "--yes"])).code).toBe(0);
  expect(serversIn(box, "gemini")).toEqual({ mine: { ...recorder(box), env: { A: "1", B: "2" } } });
  expect(texts(box).join()).not.toMatch(/approv/i);
  expect((await box.mcpctl("doctor")).stdout).toContain("Not probed");
  expect(recording(box)).toBeUndefined();
});

test.each([
  [["add", "https://cursor.com/en/install-mcp?name=s"], "single quotes"],
  [["add", linkTo(ENTRY).slice(0, -9)], "cut short or damaged"],
  [["add", "cursor://anysphere.cursor-deeplink/mcp/install?name=s&config=////"], "cut short or damaged"],
  [["add", linkTo({ url: "https://x.test/${secret:KEY}" })], "secret store"],
  [
    ["add", linkTo({ type: "http", url: "https://x.test", headersHelper: "touch ran" })],
    "a link cannot give it",
  ],
  [["add", "s", linkTo(ENTRY), "--client-id", "c"], "does not apply"],
  [["add-json", "s", JSON.stringify({ url: linkTo(ENTRY) })], "decodes it"],
])("%j is refused", async (words, cause) => {
  const box = sandbox();
  const { stdout, stderr } = await box.mcpctl([...words, "--yes"]);
  expect(stdout + stderr).toContain(cause);
  expect(box.exists(".mcp.json")).toBe(false);
});
