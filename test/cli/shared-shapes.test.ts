import { execFileSync } from "node:child_process";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { sharedShapes } from "../../scripts/shared-shapes.js";
import { sandbox } from "../support/sandbox.ts";

test("objects that the build makes by a spread hold the same, and share their hidden class", async () => {
  const box = sandbox({
    "main.ts": `
      const note: string = "é😀";
      const sources = Array.from({ length: 100 }, () => JSON.parse('{ "__proto__": 1, "state": 2 }'));
      const [a, b] = sources.map((source) => ({ ...source, inner: { ...source, note } })).slice(-2);
      console.log(JSON.stringify([a, a instanceof Object, new Function("a", "b", "return %HaveSameMap(a, b)")(a, b)]));`,
  });
  const file = box.path("main.cjs");
  await build({ input: box.path("main.ts"), plugins: [sharedShapes], output: { file, format: "cjs" } });
  const printed = execFileSync(process.execPath, ["--allow-natives-syntax", file], { env: box.env });
  expect(String(printed)).toBe(
    '[{"__proto__":1,"state":2,"inner":{"__proto__":1,"state":2,"note":"é😀"}},true,true]\n',
  );
});
