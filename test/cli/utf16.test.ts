import { linkSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MCPCTL, sandbox } from "../support/sandbox.ts";

const SERVERS = { mcpServers: { s: { command: "node", args: ["-p", "é日本"] } } };
const TEXT = `${JSON.stringify(SERVERS, null, 2).replaceAll("\n", "\r\n")}\r\n`;

/** As `>` saves it in PowerShell 5. */
const saved = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

test("add-json reads UTF-16 on stdin", async () => {
  const box = sandbox();
  await box.mcpctl("add-json - -a claude", { input: saved(TEXT) });
  expect(box.data(".mcp.json")).toMatchObject(SERVERS);
});

test("import reads an export that PowerShell has saved", async () => {
  const { stdout } = await sandbox({ ".mcp.json": SERVERS }).mcpctl("export -s project");
  const box = sandbox({ saved: saved(stdout) });
  await box.mcpctl("import --from saved --yes");
  expect(box.data(".mcp.json")).toMatchObject(SERVERS);
});

const FIX = "doctor --offline -a claude --fix --yes";
const bytesIn = (box, file) => readFileSync(box.path(file));

test.each([
  ["little-endian", saved(TEXT)],
  ["big-endian", saved(TEXT).swap16()],
  ["unmarked", Buffer.from(TEXT, "utf16le")],
])("doctor --fix saves a %s file as UTF-8, and undo goes back and forth by the byte", async (_, bytes) => {
  const box = sandbox({ ".mcp.json": bytes });
  expect((await box.mcpctl("doctor --offline -a claude")).stdout).toContain("--fix");
  await box.mcpctl(FIX);
  expect(box.read(".mcp.json")).toBe(TEXT);
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(bytesIn(box, ".mcp.json")).toEqual(bytes);
  expect((await box.mcpctl("undo 2")).code).toBe(0);
  expect(box.read(".mcp.json")).toBe(TEXT);
});

test("undo restores a hard-linked UTF-16 file whose entry was repaired too", async () => {
  const bytes = saved(JSON.stringify({ mcpServers: { s: { url: "https://x.test/mcp" } } }));
  const box = sandbox({ ".mcp.json": bytes });
  linkSync(box.path(".mcp.json"), box.path("other"));
  await box.mcpctl(FIX);
  expect(box.data("other").mcpServers.s.type).toBe("http");
  expect((await box.mcpctl("undo")).code).toBe(0);
  expect(bytesIn(box, "other")).toEqual(bytes);
});

test("a conversion that fails at its second file puts the first one's bytes back", async () => {
  const box = sandbox({ ".mcp.json": saved(TEXT), ".gemini/settings.json": saved(TEXT) });
  const preload = ["--require", join(import.meta.dirname, "../transaction/trace-writes.cjs")];
  const args = [...preload, MCPCTL, "doctor", "--offline", "--fix", "--yes"];
  const env = { TRACE: box.path("../trace"), FAILING_RENAME: "settings.json" };
  expect(await box.run(process.execPath, args, { env })).toMatchObject({ code: 2 });
  expect(box.read("../trace")).toMatch(/rename.*\.mcp\.json/);
  expect(bytesIn(box, ".mcp.json")).toEqual(saved(TEXT));
});

test("doctor --fix leaves a UTF-16 file that does not parse", async () => {
  const box = sandbox({ ".mcp.json": saved("{ typo") });
  const before = box.read(".mcp.json");
  expect((await box.mcpctl("doctor --offline -a claude --fix --yes")).stdout).toContain("UTF-16");
  expect(box.read(".mcp.json")).toBe(before);
});
