import type { Refusal } from "../model/refusal.ts";
import { mentionsOf } from "../planning/mentions.ts";
import { knownProjects } from "../workspace/known-projects.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/** What a project says of a user's server that would stop holding. `after` is the project with the rename made. */
function lostIn(project: Workspace, after: Workspace, old: AgentEntry, name: string): string | undefined {
  const { agent } = old;
  const own = project
    .entries(old.name, { agents: [agent] })
    .filter(({ table }) => table.scope === "project" || table.scope === "local");
  // Where a project has a server of that name itself, its rules are about that one.
  if (own.some(({ server }) => server)) return undefined;
  const [adjustment] = own;
  if (adjustment)
    return `an entry in ${adjustment.table.file.path} adjusts ${old.name}; rename it there first`;

  const [was, is] = [project.entry(agent, "user", old.name), after.entry(agent, "user", name)];
  if (was?.state === "blocked" && is?.state !== "blocked")
    return `in ${project.host.cwd}, the new name would get round a policy: ${was.reason}`;

  const missing = mentionsOf(project, old)
    .filter(({ kind, scope }) => kind !== "approval" && scope !== "user")
    .map(({ copyFor }) => copyFor(name))
    .find((copy) => after.snapshot.isChangedBy(copy));
  if (missing)
    return `a rule in ${missing.file.path} names ${old.name}; add the same for ${name} there first`;
  return project.configuration(agent).guardLostByRenaming?.(old.name, name, after.configuration(agent));
}

/**
 * Why a user's server must keep its name: another project restricts it or turns it off by that name, in a file
 * that is not this command's to edit. `after` has the rename made.
 */
export function refuseForRulesElsewhere(
  before: Workspace,
  after: Workspace,
  old: AgentEntry,
  name: string,
): Refusal | undefined {
  if (old.table.scope !== "user") return undefined;
  for (const project of before.once("known projects", () => knownProjects(before).projects)) {
    if (project.root === before.root) continue;
    const reason = lostIn(project, project.seenThrough(after.snapshot), old, name);
    if (reason) return { code: "restriction-lost", reason };
  }
  return undefined;
}
