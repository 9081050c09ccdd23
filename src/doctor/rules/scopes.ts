import { dirname } from "node:path";
import type { Rule } from "../../agents/diagnosis.ts";
import { awaitsTrust, type Entry, toolsBeyond } from "../../agents/entry.ts";
import { launchFingerprint } from "../../base/base.ts";
import { sentence } from "../../model/words.ts";
import { entriesHere, isBelowRoot } from "../../workspace/subdirectory.ts";
import { entriesOf, serverToStart, type View } from "../view.ts";

function offersMore(entry: Entry, other: Entry): boolean {
  return toolsBeyond(entry, other).length > 0;
}

/** An agent's usual file goes unnamed, so that all agents can share one sentence. */
function whichEntry({ table: { scope, file } }: Entry, { agent, context }: View): string {
  const own = agent.scopes.find((each) => each === scope);
  const isUsual = own && context.table(agent, own).file.path === file.path;
  return isUsual ? `the ${scope} entry` : `the one in ${file.path}`;
}

export const SCOPE_RULES: readonly Rule<View>[] = [
  {
    id: "shadowed",
    severity: "warning",
    summary:
      "An entry of the same name wins over this one. Information if it starts the same thing, and offers no more tools.",
    *entry(entry, view) {
      if (!entry.server || (entry.state !== "shadowed" && !serverToStart(entry))) return;
      const winner = entriesOf(view, entry.name).findLast(serverToStart);
      if (!winner?.server || winner === entry) return;
      const isSame = launchFingerprint(winner.server) === launchFingerprint(entry.server);
      const isWider = offersMore(winner, entry);
      const twin = isWider || offersMore(entry, winner) ? "one with another tool filter" : "an equal one";
      const when = awaitsTrust(winner) ? " once it is trusted" : "";
      const rival = isSame ? twin : "a different one";
      const [own, other] = [entry.table, winner.table];
      // Within one scope, only their files tell the two apart.
      const namesFiles = own.scope === other.scope && own.file.path !== other.file.path;
      yield {
        severity: isSame && !isWider ? "info" : "warning",
        message: namesFiles
          ? `The entry in ${own.file.path} is shadowed by ${rival} in ${other.file.path}.`
          : `The ${own.scope} entry is shadowed by ${rival} in ${other.scope} scope.`,
        effect: `${view.agent.title} uses ${namesFiles ? "the latter" : whichEntry(winner, view)}${when}.`,
        hint: "Remove or rename one of them, unless this is meant.",
      };
    },
  },
  {
    id: "parent-file",
    severity: "info",
    summary: "A server comes from a file in a directory above the project.",
    *server(_server, { table }, { configuration }) {
      if (table.scope !== "project" || table.writable || table === configuration.fallback?.table) return;
      yield {
        message: "Defined in a directory above the project.",
        hint: `To change it, run mcpctl in ${dirname(table.file.path).replace(/[\\/]\.\w+$/, "")}.`,
      };
    },
  },
  {
    id: "subdirectory",
    severity: "warning",
    summary:
      "An agent starts the server in the project's root, but not in this directory. Information if it is off or unapproved here.",
    *entry({ name, state, table }, { agent, context }) {
      if (state !== "active" || !isBelowRoot(context)) return;
      const here = entriesHere(context, { agents: [agent] }, name).find((entry) => entry.table === table);
      // An agent that passes over a whole file of the project has a rule of its own for that.
      if (!here || here.state === "active" || (here.state === "inactive" && !table.addOn)) return;
      yield {
        severity: awaitsTrust(here) || here.state === "disabled" ? "info" : "warning",
        message: "It starts in the project's root, but not in this directory.",
        effect: here.state === "inactive" ? `${here.reason}.` : `In ${agent.title}, ${here.reason}.`,
        hint: awaitsTrust(here)
          ? "Start the agent in the root, or agree when it asks here."
          : "Start the agent in the root.",
      };
    },
  },
  {
    id: "not-trusted",
    severity: "info",
    summary: "The agent waits for the folder to be trusted, or the server to be approved.",
    *entry({ state, reason }, { agent, configuration }) {
      if (state !== "pending" && state !== "untrusted") return;
      yield {
        message: "Configured, but not started until you agree.",
        effect: `In ${agent.title}, ${reason}.`,
        hint: configuration.trust
          ? "Read the entries, then approve them in the agent or run `mcpctl trust`."
          : `Read the entries, then approve them in ${agent.title}.`,
      };
    },
  },
  {
    id: "turned-off",
    severity: "info",
    summary: "The server is disabled or was rejected, so it is not probed.",
    *entry({ state, reason, name, table }, { agent }) {
      if (state !== "disabled" && state !== "rejected") return;
      let wayOn = `\`mcpctl enable ${name}\` turns it on.`;
      if (table.addOn?.kind === "profile") wayOn = "Turn it on in the profile's file.";
      if (agent.hasOwnSwitch) wayOn = `Turn it on in ${agent.title}'s own list of servers.`;
      yield {
        message: "Turned off, so neither started nor probed.",
        effect: `In ${agent.title}, ${reason}.`,
        hint: state === "disabled" ? wayOn : "Take it off that list to use it.",
      };
    },
  },
  {
    id: "blocked",
    severity: "warning",
    summary: "An allow or deny list, or a managed policy, keeps the server from starting.",
    *entry({ state, reason }, { agent }) {
      if (state !== "blocked") return;
      yield {
        message: `Blocked in ${agent.title}, and not probed: ${reason}.`,
        hint: "Change that setting, or ask whoever manages it.",
      };
    },
  },
  {
    id: "not-loaded",
    severity: "error",
    summary: "The entry is sound, but the agent refuses something else. Shown when that cause is not.",
    *entry({ state, reason = "" }) {
      if (state === "unloaded") yield { message: sentence(reason), hint: "`mcpctl doctor` shows the cause." };
    },
  },
];
