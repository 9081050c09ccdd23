import type { Agent } from "../agents/agent.ts";
import { launchKey, launchKeyOf } from "../base/base.ts";
import { recordOf } from "../base/record-file.ts";
import { fromFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import { programKey } from "../model/program-key.ts";
import type { Scope, Server } from "../model/server.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { Comparison } from "./comparison.ts";

/** Another name of a server, in an agent that lacks this one. */
export interface Twin {
  readonly name: string;
  /** Whether both have the same launch now. */
  readonly isEqual: boolean;
}

/** What gives a server away under another name: its launch now or at the base, or its name in another case. */
function signsOf(name: string, server: Server, salt: string): [launch: string, spelling: string] {
  return [launchKeyOf(server, salt), `${name.toLowerCase()} ${programKey(server)}`];
}

/** Another server's allow-list could leave nothing to one that has its own. */
function withoutAllowList(entry: AgentEntry): AgentEntry {
  const { server, outerFilter } = entry;
  return {
    ...entry,
    server: server && { ...server, includeTools: undefined },
    outerFilter: outerFilter && { ...outerFilter, includeTools: undefined },
  };
}

/** Finds the servers of one scope that were added to two agents separately, under two names. */
export class Twins {
  private readonly byAgent = new Map<Agent, Map<string, string[]>>();
  /** How far each search has come. Servers with one launch repeat the same search, which goes on from there. */
  private readonly namesPassed = new Map<string, number>();
  /** The agents that have any of the compared servers. */
  private readonly allHolders: readonly Agent[];
  private bySettledLaunch?: Map<string, Comparison[]>;

  constructor(
    private readonly workspace: Workspace,
    private readonly scope: Scope,
    private readonly comparisons: readonly Comparison[],
  ) {
    this.allHolders = [...new Set(comparisons.flatMap(({ entries }) => entries.map(({ agent }) => agent)))];
  }

  twinIn(agent: Agent, { name, entries, sides, base }: Comparison): Twin | undefined {
    const holders = entries.map((entry) => entry.agent);
    const firstWith = (signs: readonly string[]): string | undefined =>
      signs.flatMap((sign) => this.firstTwin(agent, holders, sign) ?? []).at(0);
    const signs = sides.map(({ fields }) => signsOf(name, fromFields(fields), base.salt));
    const launches = signs.map(([launch]) => launch);
    const equal = firstWith(launches);
    if (equal !== undefined) return { name: equal, isEqual: true };

    const settled = launchKey(base.settled);
    const formerLaunches = [settled, ...launches].map((launch) => `was ${launch}`);
    const spellings = signs.map(([, spelling]) => spelling);
    const recorded = base.twins?.find((other) => this.isIn([agent], other) && !this.isIn(holders, other));
    const other = recorded ?? firstWith([settled, ...formerLaunches, ...spellings]);
    return other === undefined ? undefined : { name: other, isEqual: false };
  }

  /**
   * A new name may launch what another did, until that was given to something else in the same file. No name has gone, so
   * it is no rename. Returns that other name's entries, without the servers of those that launch something else now,
   * and without their allow-lists if the new name has its own.
   */
  displacedBy({ sides: [side], base }: Comparison): AgentEntry[] {
    if (!side || base.moment) return [];
    this.bySettledLaunch ??= this.indexBySettledLaunch();
    if (this.bySettledLaunch.size === 0) return [];
    const launch = launchKeyOf(fromFields(side.fields), base.salt);
    const isOther = ({ server }: AgentEntry): boolean =>
      !!server && launchKeyOf(server, base.salt) !== launch;
    return (this.bySettledLaunch.get(launch) ?? [])
      .filter(({ entries }) => entries.some((entry) => entry.agent === side.entry.agent && isOther(entry)))
      .flatMap(({ entries }) => entries)
      .map((entry) => (isOther(entry) ? { ...entry, server: undefined } : entry))
      .map((entry) => (side.fields.has("includeTools") ? withoutAllowList(entry) : entry));
  }

  private indexBySettledLaunch(): Map<string, Comparison[]> {
    const index = new Map<string, Comparison[]>();
    for (const each of this.comparisons) {
      if (each.base.settled.size > 0) append(index, launchKey(each.base.settled), each);
    }
    return index;
  }

  /** An agent that has both names wants two servers, as for two sets of tools. So the holders' names are no twins. */
  private firstTwin(agent: Agent, holders: readonly Agent[], sign: string): string | undefined {
    const names = this.signsIn(agent).get(sign) ?? [];
    const search = [agent.id, ...holders.map(({ id }) => id), sign].join(" ");
    let index = this.namesPassed.get(search) ?? 0;
    while (index < names.length && this.isIn(holders, names[index] as string)) index++;
    this.namesPassed.set(search, index);
    return names[index];
  }

  private isIn(agents: readonly Agent[], name: string): boolean {
    return agents.some((agent) => this.workspace.entry(agent, this.scope, name));
  }

  /** Notes a copy that the plan makes, so that its twin is not made too. */
  add(agent: Agent, name: string, server: Server): void {
    const { salt } = recordOf(this.workspace, this.scope);
    for (const sign of signsOf(name, server, salt)) append(this.signsIn(agent), sign, name);
  }

  private signsIn(agent: Agent): Map<string, string[]> {
    const { workspace, scope } = this;
    const known = this.byAgent.get(agent);
    if (known) return known;
    const names = new Map<string, string[]>();
    this.byAgent.set(agent, names);
    for (const name of workspace.names({ agents: [agent], scope })) {
      // Most servers are in every agent, and so are nobody's twin.
      if (this.allHolders.every((holder) => workspace.entry(holder, scope, name))) continue;
      const server = workspace.entry(agent, scope, name)?.server;
      if (server) this.add(agent, name, server);
    }
    for (const { name, base } of this.comparisons) {
      if (base.settled.size > 0 && this.isIn([agent], name))
        append(names, `was ${launchKey(base.settled)}`, name);
    }
    return names;
  }
}
