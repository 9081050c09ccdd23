import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import type { Host } from "../model/host.ts";
import { ancestorsOf, findRepository } from "../system/git.ts";

export type Project = Pick<Context, "root" | "repository">;

/** The nearest directory up to the git root that holds an agent's project file; else the git root, or the cwd. */
export function locateProject(host: Host): Project {
  const home = existsSync(host.home) ? realpathSync(host.home) : host.home;
  const repository = findRepository(host.cwd);
  const upwards = ancestorsOf(host.cwd);
  const toGitRoot = upwards.slice(0, upwards.indexOf(repository?.root ?? host.cwd) + 1);
  // A repository of dotfiles in the home directory does not make one project of everything below it.
  const candidates = toGitRoot.includes(home) ? [host.cwd].filter((cwd) => cwd !== home) : toGitRoot;
  const holdsAgentFile = (directory: string): boolean =>
    AGENTS.some(({ projectFile }) => projectFile && existsSync(join(directory, projectFile)));
  return { root: candidates.find(holdsAgentFile) ?? candidates.at(-1), repository };
}
