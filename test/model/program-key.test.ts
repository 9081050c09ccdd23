import { expect, test } from "vitest";
import { programKey } from "../../src/model/program-key.ts";
import { parseTyped } from "../../src/model/template.ts";

function keyOf(line) {
  const [command, ...args] = line.split(" ").map(parseTyped);
  return programKey(
    args.length > 0 ? { transport: "stdio", command, args } : { transport: "http", url: command },
  );
}

test.each([
  ["npx -y @a/mcp@1", "bunx @a/mcp@2 --fast"],
  ["npx browser", "npx browser --proxy http://proxy.test --init setup.js"],
  ["uvx fastmcp run db.py", "uvx fastmcp run db.py:app"],
  ["uvx --from b==1 serve", "uvx b"],
  ["docker run -i --rm acme/db:1", "docker run -i -e A acme/db:2"],
  ["node /old/db.js", "/usr/bin/node --no-warnings new/db.js"],
  ["npx mcp-remote https://a.test/sse", "npx mcp-remote@2 https://a.test/mcp"],
  ["https://a.test/sse", "https://a.test/mcp"],
])("`%s` and `%s` are one program", (a, b) => {
  expect(keyOf(a)).toBe(keyOf(b));
});

test.each([
  ["npx -y @a/mcp", "npx -y @b/mcp"],
  ["docker run -i acme/db", "docker run -i acme/mail"],
  ["npx mcp-remote https://a.test/mcp", "npx mcp-remote https://b.test/mcp"],
  ["cmd /c npx a", "cmd /c npx b"],
  ["node db.js", "node mail.js"],
  ["node tools/db/dist/index.js", "node tools/mail/dist/index.js"],
  ["uv run db.py", "uv run mail.py"],
  ["uv run --directory db server.py", "uv run --directory mail server.py"],
  ["npm run db", "npm run mail"],
  ["uvx fastmcp run db.py", "uvx fastmcp run mail.py"],
  ["npx tsx db.ts", "npx tsx mail.ts"],
  ["npx @smithery/cli run @a/db", "npx @smithery/cli run @a/mail"],
])("`%s` and `%s` are two", (a, b) => {
  expect(keyOf(a)).not.toBe(keyOf(b));
});
