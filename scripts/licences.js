import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const COPYRIGHT = /^[ \t]*(?:Copyright\s+(?:\(c\)|©|\d)|©).*$/gim;

function noticeOf(directory) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(join(directory, "package.json"), "utf8"),
  );
  const files = readdirSync(directory).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} is bundled, but states no licence`);
  const declared = `By ${author?.name ?? author}. Its package.json names this licence; it ships no text of it.`;
  const text = files.map((file) => readFileSync(join(directory, file), "utf8")).join("\n\n") || declared;
  const credits = [
    `${name} ${version} (${license})`,
    ...(text.match(COPYRIGHT) ?? []).map((line) => `  ${line.trim()}`),
  ];
  return { credits, terms: text.replace(COPYRIGHT, "").trim() };
}

/** The licence of each package that these bundled modules come from. Equal terms stand once, under all their holders. */
export function licencesOf(moduleIds) {
  const packages = moduleIds.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
  const groups = new Map();
  for (const { credits, terms } of [...new Set(packages)].sort().map(noticeOf)) {
    const wording = terms.replace(/\s+/g, " ");
    groups.set(wording, { terms, credits: [...(groups.get(wording)?.credits ?? []), ...credits] });
  }
  const sections = Array.from(groups.values(), ({ credits, terms }) => `${credits.join("\n")}\n\n${terms}\n`);
  return sections.join(`\n${"-".repeat(80)}\n\n`);
}
