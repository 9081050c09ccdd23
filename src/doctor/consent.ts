import { type Entry, isOff } from "../agents/entry.ts";
import { launchFingerprint, wasAdded } from "../base/base.ts";
import { recordOf } from "../base/record-file.ts";
import { toLauncherEntry } from "../model/launcher-entry.ts";
import type { Message } from "../model/message.ts";
import { referencesOf, type Scope, type Server } from "../model/server.ts";
import { isVariable } from "../model/template.ts";
import { absoluteProgram } from "../system/own-program.ts";
import type { AgentEntry } from "../workspace/workspace.ts";
import { Paths } from "./rules/paths.ts";
import { serverToStart, startsAtHome, type View } from "./view.ts";

/** Shows the user a server that no agent would start yet, and tells whether they want it started. */
export type Ask = (entry: Entry, server: Server) => Promise<boolean>;

export interface ProbeRefusal {
  /** Completes "Not probed: …". */
  readonly reason: string;
  readonly hint: Message;
}

const UNTRUSTED: ProbeRefusal = {
  reason: "no agent would start it yet, and you did not add it with mcpctl here",
  hint: "Read the entry, then run `mcpctl trust`, or run this on a terminal to be asked.",
};

const UNREVIEWED: ProbeRefusal = {
  reason: "it comes with the project, and you did not add it with mcpctl here",
  hint: "Read the entry, then run this on a terminal to be asked.",
};

/** `mcpctl trust` helps only where an installed agent has the server and a trust that mcpctl can grant. */
function refusalFor(namesakes: readonly AgentEntry[], { context }: View): ProbeRefusal {
  const canBeTrusted = ({ agent }: AgentEntry): boolean =>
    !!context.configuration(agent).trust && agent.isInstalled(context.host);
  const isActive = namesakes.some(({ state }) => state === "active");
  return isActive && !namesakes.some(canBeTrusted) ? UNREVIEWED : UNTRUSTED;
}

/** The entry's own server and nothing else: no other layer, launcher path or extra variable of its file. */
function alone(server: Server, { launcher }: Entry, { agent, context }: View): Server {
  if (!launcher) return server;
  return toLauncherEntry(server, {
    program: absoluteProgram(context.host),
    forwardVariables: agent.launch.variables === "forwarded",
    filtersIncluded: false,
    filtersExcluded: () => false,
  });
}

function dependsOnDirectory(server: Server, view: View): boolean {
  const usesPwd = referencesOf(server).some((part) => isVariable(part) && part.variable === "PWD");
  return usesPwd || new Paths(server, view).relative.length > 0;
}

/** Where mcpctl cannot read an agent's trust, its project entries are active without anyone having agreed. */
function isAccepted({ agent, state, table }: AgentEntry, { context }: View): boolean {
  // An inactive server is not off: it is in a profile of the user's, or only a pin keeps it from this agent.
  const starts = state === "active" || state === "inactive";
  return starts && (table.scope !== "project" || !!context.configuration(agent).trust);
}

/** Decides what may be started. A fresh clone is a stranger's code. */
export class Consent {
  private readonly answers = new Map<string, boolean>();

  constructor(private readonly ask?: Ask) {}

  /** What to start in the agent's place, or why nothing. Undefined for an entry that starts nothing. */
  async toStart(entry: Entry, view: View): Promise<Server | ProbeRefusal | undefined> {
    const { name, server, native, state, table, agentOnlyReason } = entry;
    if (!server || !serverToStart(entry)) return undefined;
    const isPlainHere = entry.differsOnWindows && view.context.host.platform !== "win32";
    if (agentOnlyReason && !isPlainHere) {
      return {
        reason: `only ${view.agent.title} can start it, because ${agentOnlyReason}`,
        hint: "Check it in the agent.",
      };
    }
    if (startsAtHome(entry, view) && dependsOnDirectory(server, view)) {
      const reason = "one of its paths leads into this folder, which no agent trusts";
      return { reason, hint: "Make the path absolute, or run doctor in a trusted project." };
    }
    if (isAccepted({ ...entry, agent: view.agent }, view)) return native;

    const { context, runtime, trustedRuntime } = view;
    const namesakes = context.entries(name);
    if (namesakes.some((other) => other.table.scope === table.scope && isOff(other))) {
      return { reason: "it is turned off in another agent", hint: `\`mcpctl enable ${name}\` turns it on.` };
    }
    const fingerprint = launchFingerprint(server);
    // The user's `npx foo`, started at home, does not vouch for the same words in a stranger's folder.
    const isStarted = (other: AgentEntry): boolean =>
      isAccepted(other, view) &&
      !other.agentOnlyReason &&
      !!other.server &&
      launchFingerprint(other.server) === fingerprint &&
      (server.transport !== "stdio" || startsAtHome(entry, view) || !startsAtHome(other, view));
    const isVouchedFor =
      (table.writable && wasAdded(recordOf(context, table.scope as Scope).baseOf(name), server)) ||
      namesakes.some(isStarted);
    const waiting = referencesOf(server)
      .filter(isVariable)
      .find(({ variable }) => runtime.variables[variable] !== trustedRuntime.variables[variable]);
    if (waiting) {
      const reason = `${waiting.variable} comes from a file that is loaded only in a trusted folder`;
      return { reason, hint: "Read the project's files, then run `mcpctl trust`." };
    }
    if (!isVouchedFor && !this.answers.has(fingerprint))
      this.answers.set(fingerprint, (await this.ask?.(entry, server)) ?? false);
    if (!isVouchedFor && !this.answers.get(fingerprint)) return refusalFor(namesakes, view);
    return state === "active" || table.addOn ? native : alone(server, entry, view);
  }
}
