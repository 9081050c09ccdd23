import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of each package that these bundled modules come from. */
export function licencesOf(moduleIds) {
  const packages = moduleIds.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
  const notices = [...new Set(packages)].sort().map((directory) => {
    const { name, version, license } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
    const files = readdirSync(directory).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
    if (files.length === 0) throw new Error(`${name} is bundled, but ships no licence text`);
    const texts = files.map((file) => readFileSync(join(directory, file), "utf8").trim());
    return `${name} ${version} (${license})\n\n${texts.join("\n\n")}\n`;
  });
  return notices.join(`\n${"-".repeat(80)}\n\n`);
}
