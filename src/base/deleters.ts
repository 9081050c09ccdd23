import type { Agent } from "../agents/agent.ts";
import type { Replacement } from "./base.ts";
import { type Verdict, yieldsToHistory } from "./evidence.ts";
import type { Inquiry } from "./inquiry.ts";
import { fieldNamesIn, NO_ENTRY, PRESENCE } from "./timeline.ts";

/** Which of the agents that lack a server have deleted it. The others never had it. */
export interface Deleters {
  readonly agents: readonly Agent[];
  /** The evidence points both ways, so they may as well never have had it. */
  readonly isDoubtful: boolean;
  /** Set if the doubt is that git may have replaced some of the files. */
  readonly replacement?: Replacement;
  /** The fields that the server had then. */
  readonly fields: readonly string[];
}

function deletersInHistory(inquiry: Inquiry, lacking: readonly Agent[]): Omit<Deleters, "isDoubtful"> {
  const { timeline, now, holders } = inquiry;
  const tracked = inquiry.tracked(inquiry.agents);
  // To a file that git does not have, a server that git took from the others was deleted there.
  const isKeptOutsideGit = holders.some((agent) => !tracked.includes(agent) && inquiry.isRecorded(agent));
  const fields: string[] = [];
  const agents = lacking.filter((agent) => {
    if (!tracked.includes(agent)) return inquiry.isRecorded(agent);
    const before = timeline.beforeDeletion(agent, now, inquiry.tracked(holders));
    if (before) fields.push(...fieldNamesIn(before));
    return before !== undefined || (isKeptOutsideGit && inquiry.isRecorded(agent));
  });
  return { agents, fields };
}

/** Two commits can have a server in the same files, though it was deleted from the rest before only one of them. */
function verdictOnPresence(inquiry: Inquiry, lacking: readonly Agent[]): Verdict {
  const verdict = inquiry.verdictOn(PRESENCE, inquiry.agents);
  const isInDoubt = verdict === "holds" && lacking.some((agent) => inquiry.hasLeftDeletionBehind(agent));
  return isInDoubt ? "doubtful" : verdict;
}

export function findDeleters(inquiry: Inquiry): Deleters {
  const { now, holders } = inquiry;
  const lacking = inquiry.agents.filter((agent) => now.get(agent) === NO_ENTRY);
  if (lacking.length === 0) return { agents: [], isDoubtful: false, fields: [] };

  const verdict = verdictOnPresence(inquiry, lacking);
  const inRecord = lacking.filter((agent) => inquiry.isRecorded(agent));
  const { agents, fields } =
    verdict === "holds" ? { agents: inRecord, fields: [] } : deletersInHistory(inquiry, lacking);
  const either = [...new Set([...agents, ...inRecord])];
  const sourcesDiffer = either.length !== agents.length || either.length !== inRecord.length;
  if (!yieldsToHistory(verdict) && sourcesDiffer)
    return { agents: either, isDoubtful: true, replacement: "possible", fields };

  if (agents.length > 0) {
    // Once a sync has seen the deletion, later writes to the files tell nothing of it.
    const wasSeen = verdict === "holds" && agents.every((agent) => inquiry.isRecordedDeleter(agent));
    const isDoubtful = !wasSeen && inquiry.mayBeTakenBack(PRESENCE, holders, agents, verdict);
    return { agents, isDoubtful, fields };
  }
  const isKnownAddition = verdict === "holds" && holders.some((agent) => inquiry.isRecorded(agent));
  const isDoubtful = !isKnownAddition && inquiry.mayBeTakenBack(PRESENCE, lacking, holders, verdict);
  return { agents: isDoubtful ? lacking : [], isDoubtful, fields };
}
