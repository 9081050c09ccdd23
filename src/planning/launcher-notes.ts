import { append, groupBy } from "../model/groups.ts";
import { listOf } from "../model/words.ts";
import type { EntryPlan } from "./entry-plan.ts";

/** "A cannot x" and "B cannot x" become "A and B cannot x". */
function joined(obstacles: Iterable<string>): string {
  const subjects = new Map<string, string[]>();
  for (const obstacle of obstacles) {
    const [, subject = "", rest = obstacle] = /^(.+?) ((?:cannot|may|would) .*)$/s.exec(obstacle) ?? [];
    append(subjects, rest, subject);
  }
  return Array.from(subjects, ([rest, titles]) => `${listOf(titles)} ${rest}`.trim()).join(", and ");
}

/** Collects which servers come to need mcpctl, so that a command says so once and not for each entry. */
export class LauncherNotes {
  private readonly obstacles = new Map<string, Set<string>>();
  private readonly shared = new Set<string>();
  private readonly loggedOut = new Set<string>();

  add(name: string, { obstacle, needsTeammates, leavesLogin }: EntryPlan): void {
    if (obstacle) this.obstacles.set(name, (this.obstacles.get(name) ?? new Set<string>()).add(obstacle));
    if (needsTeammates) this.shared.add(name);
    if (leavesLogin) this.loggedOut.add(name);
  }

  sentences(): string[] {
    const reasons = Array.from(this.obstacles, ([name, obstacles]) => ({ name, reason: joined(obstacles) }));
    const explanations = groupBy(reasons, ({ reason }) => [reason]).map((group) => {
      const verb = group.length > 1 ? "start" : "starts";
      return `${listOf(group.map(({ name }) => name))} ${verb} through \`mcpctl run\`, because ${group[0].reason}.`;
    });
    const logins = Array.from(
      this.loggedOut,
      (name) =>
        `The launcher cannot use an agent's own login. If ${name} needs one, run \`mcpctl login ${name}\`.`,
    );
    const teammates = `Teammates need mcpctl on their PATH too, to start ${listOf(this.shared)}.`;
    return [...explanations, ...logins, ...(this.shared.size > 0 ? [teammates] : [])];
  }
}
