import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "./support/sandbox.ts";

const SOURCE = join(REPOSITORY, "src");
const layers = readFileSync(join(REPOSITORY, "docs/architecture.md"), "utf8").match(
  /(?<=^\| `)\w+(?=` \|)/gm,
);
const imports = readdirSync(SOURCE, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => {
    const targets =
      readFileSync(join(SOURCE, file), "utf8").match(/(?<=(?:from |import\()")\..*\.ts(?=")/g) ?? [];
    return targets.map((target) => [file, join(dirname(file), target)]);
  });
const rank = (file) => layers.indexOf(file.split(sep)[0]);

test("the architecture page lists every folder", () => {
  expect(layers.toSorted()).toEqual(readdirSync(SOURCE).sort());
});

test("imports point down the page's table", () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([from, to]) => rank(to) < rank(from))).toEqual([]);
});

test("only the list of agents reaches into an agent's folder", () => {
  const folderOf = (file) => file.match(/^agents[\\/]([^\\/]+)[\\/]/)?.[1];
  const intruders = imports.filter(([from, to]) => folderOf(to) && !from.startsWith("agents"));
  expect(intruders).toEqual([]);
});
