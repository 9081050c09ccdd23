import type { Agent } from "../agents/agent.ts";
import type { AgentView, Diagnosis, Runtime } from "../agents/diagnosis.ts";
import type { Entry } from "../agents/entry.ts";
import { remembered } from "../model/groups.ts";
import { allowsTool, NO_FILTER, narrowed, type Server } from "../model/server.ts";
import { withShellPath } from "../model/shell-path.ts";
import { pathsOf } from "../system/directories.ts";
import { findProgram } from "../system/programs.ts";
import { entriesWithAddOns, namesWithAddOns } from "../workspace/add-ons.ts";
import { entriesHere, isBelowRoot } from "../workspace/subdirectory.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { covers } from "./coverage.ts";
import { stepToOwnEntry } from "./own-entry.ts";

/** One agent, with all that the rules may ask about it. */
export interface View extends AgentView {
  readonly agent: Agent;
  readonly context: Workspace;
  readonly diagnosis: Diagnosis;
  /** Where the agent is taken to start: the project's root, or the disk's if it starts in no project. */
  readonly directory: string;
  /** Whether any of the agents trusts the project. */
  readonly isTrusted: boolean;
  /** `runtime`, without what the agent does not trust yet. Servers are started with this one. */
  readonly trustedRuntime: Runtime;
  findProgram(command: string, searchPath: string | undefined): string | undefined;
}

export async function viewsOf(workspace: Workspace, agents: readonly Agent[]): Promise<View[]> {
  const { host, root } = workspace;
  const programs = new Map<string, string | undefined>();
  const findOnce: View["findProgram"] = (command, PATH) =>
    remembered(programs, `${PATH}\0${command}`, () =>
      findProgram(command, { PATH, PATHEXT: host.env.PATHEXT }),
    );
  const loaded = await Promise.all(
    agents.map(async (agent) => ({
      agent,
      configuration: workspace.configuration(agent),
      diagnosis: (await agent.diagnosis()).diagnosis,
    })),
  );
  const isTrusted = loaded.some(({ diagnosis, configuration }) =>
    diagnosis.trustsFolder?.(workspace, configuration),
  );
  return loaded.map(({ agent, configuration, diagnosis }) => ({
    agent,
    configuration,
    diagnosis,
    isTrusted,
    context: workspace,
    directory:
      agent.launch.directory === "unknown" ? pathsOf(host).parse(host.home).root : (root ?? host.cwd),
    runtime: diagnosis.runtime(workspace, configuration, true),
    trustedRuntime: diagnosis.runtime(workspace, configuration, false),
    findProgram: findOnce,
    stepToOwnEntry: (name, file) => stepToOwnEntry(workspace, agent, name, file),
  }));
}

/**
 * Whether a server that serves every project is started in the home directory. `npx` and `python -m` run
 * what they find in the working directory, which must therefore not be a stranger's.
 */
export function startsAtHome({ table }: Entry, { agent, isTrusted, context }: View): boolean {
  if (table.scope === "user" && agent.launch.startsUserServersElsewhere) return true;
  return !isTrusted && context.root !== undefined && (table.scope === "user" || table.scope === "managed");
}

/** An entry has its state in the project's root, unless its agent starts it only in the user's directory. */
export function entriesOf({ context, agent }: View, name: string): Entry[] {
  const focus = { agents: [agent] };
  const inRoot = entriesWithAddOns(context, name, focus);
  if (!isBelowRoot(context)) return inRoot;
  return context.once(`doctor's entries ${agent.id} ${name}`, () =>
    entriesHere(context, focus, name).map((here) => {
      const same = inRoot.find(({ table }) => table === here.table);
      const startsOnlyHere = here.state === "active" && same?.state !== "active";
      return same && !startsOnlyHere ? same : here;
    }),
  );
}

function namesOf({ context, agent }: View): string[] {
  const focus = { agents: [agent] };
  if (!isBelowRoot(context)) return namesWithAddOns(context, focus);
  return [...new Set(entriesHere(context, focus).map(({ name }) => name))];
}

/** The server that an entry starts, now or once the folder is trusted and the files load. */
export function serverToStart({ state, server, native, launcher, shellPath }: Entry): Server | undefined {
  if (!server || !["active", "pending", "untrusted", "unloaded", "inactive"].includes(state))
    return undefined;
  if (!launcher) return native;
  return shellPath && server.transport === "stdio" ? withShellPath(server, shellPath) : server;
}

/** The address that the agent connects to by itself, in place of starting the entry's command. */
export function directUrlOf({ native }: Entry, { agent }: View): string | undefined {
  return native && agent.directUrl?.(native);
}

export type ViewedEntry = readonly [View, Entry];

/** The entries of these names, or of all, that the focus covers in each agent. */
export function viewedEntries(
  views: readonly View[],
  focus: Focus,
  names?: readonly string[],
): ViewedEntry[] {
  const { scope } = focus;
  return views.flatMap((view) =>
    (names ?? namesOf(view)).flatMap((name) =>
      entriesOf(view, name)
        .filter(({ table }) => !scope || table.scope === scope)
        .filter((entry) => covers(view.context, focus, view.agent, entry))
        .map((entry): ViewedEntry => [view, entry]),
    ),
  );
}

/** Whether the agent offers a tool to its model, after the entry's filter and those of other files. */
export function offers({ agent: { dialect } }: View, entry: Entry, tool: string): boolean {
  const { server, native, launcher, outerFilter, applied, obeyedFilter } = entry;
  if (applied) return applied.offers(tool);
  const { includeTools, excludeTools } = narrowed(
    narrowed(obeyedFilter ?? server ?? NO_FILTER, native),
    outerFilter,
  );
  // A pattern that the agent cannot match hides nothing, unless the launcher matches it.
  const effective = excludeTools.filter((pattern) => launcher || dialect.canExclude(pattern));
  return (
    allowsTool({ includeTools, excludeTools: effective }, tool) &&
    allowsTool({ excludeTools: effective }, dialect.spellExclusion?.(tool) ?? tool)
  );
}
