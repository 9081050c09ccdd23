import type { Agent } from "../../agents/agent.ts";
import { listOf } from "../../model/words.ts";
import { findDrift, type Subject, type SyncOptions } from "../../sync/plan.ts";
import type { Conflict } from "../../workspace/outcome.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { parseAgent } from "../options.ts";
import { conflictLines } from "../output/outcome.ts";
import type { Session } from "../session.ts";
import { confirm, PROMPT_CONTEXT } from "./ask.ts";

const keyOf = ({ scope, name }: Subject): string => `${scope} ${name}`;
const titles = (agents: readonly Agent[]): string => listOf(agents.map(({ title }) => title));

async function chooseSide(session: Session, conflict: Conflict): Promise<Agent | undefined> {
  const { select } = await import("./inquirer.ts");
  session.terminal.warn(await conflictLines(conflict));
  const choices = conflict.versions.map(({ agent: id, entry }) => {
    const agent = parseAgent(id);
    return {
      value: agent,
      name: entry ? `Use ${agent.title}'s` : `Delete it everywhere, as in ${agent.title}`,
    };
  });
  return select<Agent | undefined>(
    { message: "Which version?", choices: [...choices, { value: undefined, name: "Leave it for now" }] },
    PROMPT_CONTEXT,
  );
}

/** Asks about each conflict and deletion, before any lock is taken, and returns the options that say so. */
export async function askAboutDrift(session: Session, given: SyncOptions): Promise<SyncOptions> {
  const { conflicts, deletions } = findDrift(new Workspace(session.host), given);
  const chosen = new Map<string, Agent | undefined>();
  const pruned = new Set<string>();
  for (const conflict of conflicts) chosen.set(keyOf(conflict), await chooseSide(session, conflict));
  for (const deletion of deletions) {
    const { name, deletedFrom, heldBy } = deletion;
    const question = `${name} was deleted from ${titles(deletedFrom)}. Remove it from ${titles(heldBy)} too?`;
    if (await confirm(question)) pruned.add(keyOf(deletion));
  }
  return {
    ...given,
    prefer: (subject) => chosen.get(keyOf(subject)) ?? given.prefer?.(subject),
    prune: (subject) => pruned.has(keyOf(subject)) || !!given.prune?.(subject),
  };
}
