import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { RECORDER, remoteRecorder } from "../support/servers.ts";
import { launch, textOf } from "./launch.ts";

const call = (id, name) => ({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: {} } });

describe.each(["stdio", "http", "sse"])("over %s", (transport) => {
  async function connect(options) {
    const url = transport !== "stdio" && (await remoteRecorder())[transport];
    const target = url ? ["--transport", transport, "--url", url] : ["--", "node", RECORDER];
    const agent = launch(sandbox(), [...options, ...target]);
    await agent.initialize();
    return agent;
  }

  test.each([
    ["--include-tool read --include-tool write", ["read", "write"]],
    ["--exclude-tool delete --exclude-tool files.*", ["read", "write"]],
    ["--include-tool read --include-tool delete --exclude-tool d*", ["read"]],
    ["--no-tools", []],
  ])("%s", async (options, tools) => {
    const agent = await connect(options.split(" "));
    expect((await agent.call("delete")).error).toEqual({ code: -32602, message: 'Unknown tool: "delete"' });
    expect(await agent.tools()).toEqual(tools);
    for (const tool of tools) expect(textOf(await agent.call(tool))).toBe(`called ${tool}`);
  });

  test("a batch is filtered, and answered as one", async () => {
    const agent = await connect(["--include-tool", "read"]);
    agent.write([call("a", "delete"), call("b", "read"), { jsonrpc: "2.0", id: "c", method: "tools/list" }]);
    const batch = await agent.received(Array.isArray);
    expect(batch.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
      { error: { code: -32602 } },
      { result: { content: [{ text: "called read" }] } },
      { result: { tools: [{ name: "read" }] } },
    ]);
  });
});

describe("between the agent and a server that echoes", () => {
  const echo = async (...lines) =>
    (await sandbox().mcpctl("run --exclude-tool delete -- cat", { input: lines.join("\n") })).stdout;

  test("what is not filtered keeps its bytes", async () => {
    const lines = [
      '{ "id": 1, "method": "x/unknown", "params": {"n": 12345678901234567890, "f": 1.0, "s": "\\u00e9é"} }\r',
      '{"id":1,"result":{"tools":[{"name":"delete"}]}}',
      JSON.stringify({ method: "huge", params: { text: "é".repeat(20e6) } }),
    ];
    expect((await echo(...lines)) === lines.join("\n")).toBe(true);
  });

  test("every page is filtered and keeps its cursor, though the server uses the same id", async () => {
    const page = (id, ...names) => ({
      id,
      result: { tools: names.map((name) => ({ name })), nextCursor: "n" },
    });
    const asks = [1, 2].map((id) => ({ id, method: "tools/list", params: { cursor: "c" } }));
    const lines = (...messages) => messages.map((message) => `${JSON.stringify(message)}\n`).join("");
    const output = await echo(lines(...asks, page(1, "delete", "read"), page("2", "delete")));
    expect(output).toBe(lines(...asks, page(1, "read"), page("2")));
  });

  test.each([
    ['{"method":"tools/call","params":{"name":"delete"}}', ""],
    ['{"id":1,"method":"tools/call","params":{"name":["delete"]}}', "-32602"],
    ['{"id":1,"method":"tools/call","params":{"name":"delete","n":NaN}}', "-32700"],
    ['[[{"id":1,"method":"tools/call","params":{"name":"delete"}}]]', "-32600"],
  ])("%s does not reach the server", async (line, code) => {
    const output = await echo(line);
    expect(output).not.toContain("tools/call");
    expect(output).toContain(code);
  });
});

test("a message past the limit ends the server with a clear line", async () => {
  const flood = 'const b = Buffer.alloc(1e6, "x"); (function more() { process.stdout.write(b, more) })()';
  const agent = launch(sandbox(), ["--no-tools", "--", "node", "-e", flood]);
  expect((await agent.closed).code).not.toBe(0);
  expect(agent.stderr).toContain("mcpctl run: a message is over 256 MiB\n");
});
