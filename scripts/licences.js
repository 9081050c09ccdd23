import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

function noticeOf(directory) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(join(directory, "package.json"), "utf8"),
  );
  const files = readdirSync(directory).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} is bundled, but states no licence`);
  const texts = files.map((file) => readFileSync(join(directory, file), "utf8").trim());
  const declared = `By ${author?.name ?? author}. Its package.json names this licence; it ships no text of it.`;
  return { title: `${name} ${version} (${license})`, text: texts.join("\n\n") || declared };
}

/** The licence of each package that these bundled modules come from. Equal texts stand once. */
export function licencesOf(moduleIds) {
  const packages = moduleIds.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
  const titles = new Map();
  for (const { title, text } of [...new Set(packages)].sort().map(noticeOf)) {
    titles.set(text, `${titles.get(text) ?? ""}${title}\n`);
  }
  return Array.from(titles, ([text, heading]) => `${heading}\n${text}\n`).join(`\n${"-".repeat(80)}\n\n`);
}
