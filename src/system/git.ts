import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** `directory` and each of its parents, nearest first. */
export function ancestorsOf(directory: string): string[] {
  const parent = dirname(directory);
  return parent === directory ? [directory] : [directory, ...ancestorsOf(parent)];
}

/** Whether a checkout contains the home directory, as a repository of dotfiles does. */
export function holdsHome(checkout: string, home: string): boolean {
  return ancestorsOf(existsSync(home) ? realpathSync(home) : home).includes(checkout);
}

/** Each directory from the repository's root down to `directory`. Outside a repository, that one alone. */
export function descentTo(directory: string | undefined, repository: Repository | undefined): string[] {
  const downwards = directory ? ancestorsOf(directory).reverse() : [];
  return downwards.slice(downwards.indexOf(repository?.root ?? ""));
}

export interface Repository {
  readonly root: string;
  /** For a linked worktree, the main checkout or bare repository; otherwise `root`. */
  readonly mainCheckout: string;
  /** Where git keeps this checkout's index and HEAD. */
  readonly gitDirectory: string;
}

/** The repository that a path lies in. Of several paths, the first that lies in one decides. */
export function findRepository(...paths: string[]): Repository | undefined {
  for (const root of new Set(paths.flatMap(ancestorsOf))) {
    const marker = join(root, ".git");
    if (!existsSync(marker)) continue;
    if (!statSync(marker).isFile()) return { root, mainCheckout: root, gitDirectory: marker };
    const link = /^gitdir: (.+?)\s*$/m.exec(readFileSync(marker, "utf8"))?.[1];
    const gitDirectory = resolve(root, link ?? ".git");
    return { root, mainCheckout: mainCheckoutOf(marker, gitDirectory) ?? root, gitDirectory };
  }
  return undefined;
}

function mainCheckoutOf(marker: string, own: string): string | undefined {
  const worktrees = dirname(own);
  // A submodule has such a file too, but it points into `modules`.
  if (basename(worktrees) !== "worktrees") return undefined;
  // The checkout's trust carries over, and an unpacked archive can claim any. Git links both ways.
  const backLink = join(own, "gitdir");
  const target = existsSync(backLink) && resolve(own, readFileSync(backLink, "utf8").trim());
  if (!target || !existsSync(target) || realpathSync(target) !== realpathSync(marker)) return undefined;
  const common = dirname(worktrees);
  return basename(common) === ".git" ? dirname(common) : common;
}
