import {
  appendFileSync,
  existsSync,
  lstatSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Host } from "../model/host.ts";
import { findRepository, holdsHome } from "../system/git.ts";
import { createDirectories, giveToHomeOwner } from "../system/home-owner.ts";
import { askGit } from "../system/run-git.ts";
import { explaining, ifPossible, ignoring } from "./files.ts";
import type { JournalRecord, RecordedFile } from "./record.ts";

function addPattern(list: string, pattern: string): void {
  explaining("write", list, () => {
    const text = ignoring(["ENOENT"], () => readFileSync(list, "utf8")) ?? "";
    if (text.split(/\r?\n/).includes(pattern)) return;
    const isNew = !existsSync(list);
    createDirectories(dirname(list));
    appendFileSync(list, `${text === "" || text.endsWith("\n") ? "" : "\n"}${pattern}\n`);
    if (isNew) giveToHomeOwner(list);
  });
}

/** A repository of dotfiles does not count: a project below it will get one of its own. */
function isInOwnRepository({ home }: Host, directory: string): boolean {
  const repository = findRepository(directory);
  return !!repository && !holdsHome(repository.root, home);
}

function ignoreFileBeside(path: string): { list: string; pattern: string } {
  return { list: join(dirname(path), ".gitignore"), pattern: `/${basename(path)}` };
}

/**
 * Has git ignore a personal file, through the list that belongs to this clone and is never committed. Where there
 * is none yet, only a .gitignore holds for the repository to come.
 */
function exclude(host: Host, path: string, pattern: string): void {
  const directory = realpathSync(dirname(path));
  if (isInOwnRepository(host, directory)) {
    if (askGit(host, directory, ["check-ignore", "--no-index", "-q", basename(path)])) return;
    const found = askGit(host, directory, ["rev-parse", "--git-path", "info/exclude"]);
    if (found) {
      addPattern(resolve(directory, found.toString().trimEnd()), pattern);
      return;
    }
  }
  const beside = ignoreFileBeside(path);
  // Git reads no .gitignore that is a link, and the link may lead anywhere.
  if (lstatSync(beside.list, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  addPattern(beside.list, beside.pattern);
}

/** A .gitignore that names nothing but a removed file goes with it, unless it may have been committed. */
function removeIgnoreFile(host: Host, { file, site }: RecordedFile): void {
  const { list, pattern } = ignoreFileBeside(file.path);
  if (isInOwnRepository(host, dirname(list))) return;
  ifPossible(() => {
    if (readFileSync(list, "utf8") !== `${pattern}\n`) return;
    rmSync(list);
    const deepestFirst = site.newDirectories.toSorted((a, b) => b.length - a.length);
    for (const directory of deepestFirst) rmdirSync(directory);
  });
}

/** Keeps the personal files that a command wrote out of git. */
export function keepOutOfGit(host: Host, { files }: JournalRecord): void {
  for (const recorded of files) {
    const { path, gitIgnores } = recorded.file;
    if (!gitIgnores) continue;
    if (recorded.isRemoved) removeIgnoreFile(host, recorded);
    else if (existsSync(path)) exclude(host, path, gitIgnores);
  }
}
