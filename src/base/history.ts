import { dirname, sep } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { parseDocument } from "../formats/parse.ts";
import type { Document } from "../formats/types.ts";
import { remembered } from "../model/groups.ts";
import type { Scope } from "../model/server.ts";
import { findRepository, type Repository } from "../system/git.ts";
import { GitFiles, type StoredFile } from "../system/git-files.ts";
import { hasIndex, isIdleSince, type Moment, presentMoment } from "../system/reflog.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import { type SourceFile, VirtualSnapshot } from "../transaction/snapshot.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** One scope's files as git has stored them. */
export class History {
  readonly git: GitFiles;
  private readonly documents = new Map<string, Document>();
  private readonly workspaces = new Map<string, Workspace>();
  private readonly idleness = new Map<string, boolean>();
  private moment?: Moment;

  /** `realPaths` leads from each of the scope's files to where it lies in the repository. */
  private constructor(
    private readonly workspace: Workspace,
    readonly repository: Repository,
    private readonly realPaths: ReadonlyMap<string, string>,
  ) {
    this.git = new GitFiles(workspace.host, repository, [...realPaths.values()]);
  }

  /** Undefined when none of the files lies in a repository. It starts no git. */
  static of(workspace: Workspace, scope: Scope, agents: readonly Agent[]): History | undefined {
    if (scope === "local") return undefined;
    const files = [
      ...agents.flatMap((agent) => workspace.files(agent, scope)),
      workspace.settingsFile(scope),
    ];
    // A user's files may be links into a repository of dotfiles.
    const links = files.map((file) => [file.path, workspace.realPath(file)] as const);
    const repository =
      scope === "project" ? workspace.repository : findRepository(...links.map(([, real]) => dirname(real)));
    if (!repository) return undefined;
    const inside = links.filter(([, real]) => real.startsWith(repository.root + sep));
    return inside.length > 0 ? new History(workspace, repository, new Map(inside)) : undefined;
  }

  /** One moment for all that a command records. */
  get present(): Moment {
    this.moment ??= presentMoment(this.repository);
    return this.moment;
  }

  /** Servers that were recorded together have one moment, and share the answer. */
  isIdleSince(moment: Moment | undefined): boolean {
    if (!moment) return false;
    return remembered(this.idleness, JSON.stringify(moment), () => isIdleSince(this.repository, moment));
  }

  realPath({ path }: ConfigFile): string {
    return this.realPaths.get(path) ?? path;
  }

  storedAt(revision: string, file: ConfigFile): StoredFile | undefined {
    return this.git.at(revision).get(this.realPath(file));
  }

  holds(revision: string, file: ConfigFile): boolean {
    return hasIndex(this.repository) && this.storedAt(revision, file) !== undefined;
  }

  /**
   * The workspace with the scope's files as they are in a commit or a stage, but for one that is `leftOut`.
   * Equal files give the same one.
   */
  at(revision: string, leftOut?: ConfigFile): Workspace {
    const stored = new Map(this.git.at(revision));
    if (leftOut) stored.delete(this.realPath(leftOut));
    const key = Array.from(stored, ([path, { id }]) => `${path} ${id}`).join("\n");
    const read = (file: SourceFile): Document | undefined => {
      const realPath = this.realPaths.get(file.path);
      if (realPath === undefined) return this.workspace.snapshot.read(file);
      const found = stored.get(realPath);
      if (!found) return undefined;
      return remembered(this.documents, found.id, () => parseDocument(file.path, file.format, found.bytes));
    };
    return remembered(this.workspaces, key, () => this.workspace.seenThrough(new VirtualSnapshot(read)));
  }
}

/** What git has stored of a scope's files, if they lie in a repository. */
export function historyOf(workspace: Workspace, scope: Scope): History | undefined {
  const agents = workspace.selection.inView().filter((agent) => agent.scopes.includes(scope));
  return workspace.once(`history ${scope}`, () => History.of(workspace, scope, agents));
}
