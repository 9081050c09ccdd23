import { expect, test } from "vitest";
import { hasRelativePath } from "../../src/model/relative-paths.ts";

const withArgument = (word) => ({ transport: "stdio", command: ["srv"], args: [[word]], env: new Map() });

test.each([
  ".",
  "../a",
  "--root=./a",
  "a/b.js",
  ".:/w",
  "type=bind,src=.,dst=/w",
  "/lib:.",
  "cd . && make",
  "cat './a'",
])("`%s` depends on the directory", (word) => {
  expect(hasRelativePath(withArgument(word))).toBe(true);
});

test.each([
  "/a/./b",
  ".hidden",
  "Wait. Then ...",
  "https://a.test/",
  ". ~/.profile && srv",
  "cd /srv && ./run",
])("`%s` does not", (word) => {
  expect(hasRelativePath(withArgument(word))).toBe(false);
});

test.each([
  ["npx -y @playwright/mcp@latest", false],
  ["npx @playwright/mcp", false],
  ["docker run -i mcp/fetch", false],
  ["npx mcp-remote https://a.test/mcp", false],
  ["node /srv/index.js", false],
  ["node --no-warnings dist/index.js", true],
  ["node dist/index.js", true],
  ["my tools/server", true],
])("whether the command `%s` depends on the directory is %s", (command, expected) => {
  expect(hasRelativePath({ ...withArgument("a"), command: [command] })).toBe(expected);
});
