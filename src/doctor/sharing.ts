import type { SavedLogin } from "../credentials/saved-login.ts";
import { isSameTool } from "../model/server.ts";
import { probe } from "../probe/probe.ts";
import type { ProbeOptions, ProbeResult } from "../probe/result.ts";
import {
  byClient,
  byConnection,
  byEnvironment,
  byLikeness,
  commonLaunch,
  haveOneClient,
  type Peers,
  surplus,
} from "./peers.ts";
import { authProviderFor, loginFor, type Request, speaksModern, type Trial } from "./request.ts";

/*
 * Tries one server for all the agents that have it. A start is shared where it answers for all. No two starts
 * overlap, because a server may take a lock or a port, and two runs of npx can spoil its cache.
 */

/** What a start gets once earlier ones have used up the limit by hanging, unless that is over half of it. */
const SECOND_CHANCE_MS = 3000;
/** The same for a start that brings a proxy or an authority, and so may be the first to get through to a download. */
const SECOND_CHANCE_TO_DOWNLOAD_MS = 10_000;
const OPENS_THE_WAY = /^(?:(?:https?|all)_proxy|NODE_EXTRA_CA_CERTS)$/i;

function hasHung(result: ProbeResult): boolean {
  return !result.ok && result.kind === "timeout";
}

/** Whether a start that was shared with its peers tells how the server does for this request. */
function settles(result: ProbeResult, request: Request, peers: Peers): boolean {
  const hadItsVariables = surplus(request, peers).length === 0;
  if (!result.ok) {
    const [[speaker]] = byClient(peers);
    // A server may refuse one client's revision or capabilities, and take another's.
    return hadItsVariables && haveOneClient(request, speaker);
  }
  // With less in its environment, a server may offer fewer tools than a filter names.
  const { includeTools = [], excludeTools = [] } = request.entry.server ?? {};
  const isListed = (named: string): boolean => result.tools.some(({ name }) => isSameTool(named, name));
  return hadItsVariables || [...includeTools, ...excludeTools].every(isListed);
}

const limitOf = (peers: Peers): number => Math.max(...peers.map(({ limit }) => limit.ms));

function optionsFor(peers: Peers, inventory: ProbeOptions["inventory"], login?: SavedLogin): ProbeOptions {
  const [[speaker], ...others] = byClient(peers);
  const { connection, route } = speaker;
  return {
    client: connection.client,
    otherClients: inventory === "all" ? [] : others.map(([other]) => other.connection.client),
    triesModern: peers.some(speaksModern),
    leavesOrigin: connection.leavesOrigin,
    route,
    authProvider: authProviderFor(speaker, login),
    inventory,
    secrets: [...peers.flatMap(({ secrets }) => secrets), ...(login?.secrets() ?? [])],
    timeoutMs: limitOf(peers),
  };
}

type Results = Map<Request, ProbeResult>;

/** A remote server is not started, so each way of connecting gets a session of its own. */
async function tryRemote(requests: Peers, inventory: ProbeOptions["inventory"]): Promise<Results> {
  const results: Results = new Map();
  const login = await loginFor(requests[0]);
  const sessions = byConnection(requests).map(async (peers) => {
    const result = await probe(peers[0].launch, optionsFor(peers, inventory, login));
    for (const request of peers) results.set(request, result);
  });
  await Promise.all(sessions);
  await login?.settled();
  return results;
}

/** The starts of one stdio server. Those that hang share one start-up limit. */
class Starts {
  readonly results: Results = new Map();
  /** The start that was awaited longest in vain. */
  private hang?: { readonly result: ProbeResult; readonly ms: number; readonly peers: Peers };
  private wastedMs = 0;
  private slowestStartupMs = 0;

  constructor(private readonly inventory: ProbeOptions["inventory"]) {}

  /** Starts with the variables that all have, and then with each one's own where that settles nothing. */
  async tryAlike(peers: Peers): Promise<void> {
    const shared = await this.start(peers);
    if (hasHung(shared)) return this.tryAfterHang(peers, shared);
    const open = peers.filter((request) => !settles(this.results.get(request) ?? shared, request, peers));
    for (const own of byEnvironment(open)) {
      if (shared.ok) await this.start(own);
      else for (const speakers of byClient(own)) await this.start(speakers);
    }
  }

  /** The hang stands unless the fullest environment cures it. A later crash may be over a lock that the hang left. */
  private async tryAfterHang(peers: Peers, hang: ProbeResult): Promise<void> {
    const [fullest, ...others] = byEnvironment(peers);
    if (!fullest || others.length === 0) return;
    if (!(await this.start(fullest)).ok) return this.record(fullest, hang);
    // The first start may have spent its time on a download that is done by now.
    for (const own of others) await this.start(own);
  }

  private record(peers: Peers, result: ProbeResult): void {
    for (const request of peers) this.results.set(request, result);
  }

  /** One start for all, and one more for each client that the server turns out to treat differently. */
  private async start(peers: Peers): Promise<ProbeResult> {
    const result = await this.probe(peers);
    this.record(peers, result);
    if (!result.ok) return result;
    for (const own of byClient(peers).slice(1)) {
      // A server may keep what its first client made it offer, so a full inventory shares no start.
      if (this.inventory === "all" || result.unlike?.includes(own[0].connection.client))
        await this.start(own);
    }
    return result;
  }

  private async probe(peers: Peers): Promise<ProbeResult> {
    const timeoutMs = this.timeFor(peers);
    const result = await probe(commonLaunch(peers), { ...optionsFor(peers, this.inventory), timeoutMs });
    if (result.ok) this.slowestStartupMs = Math.max(this.slowestStartupMs, result.startupMs);
    if (!hasHung(result)) return result;
    this.wastedMs += timeoutMs;
    if (!this.hang || timeoutMs > this.hang.ms) this.hang = { result, ms: timeoutMs, peers };
    // A start that was cut short says less than the one that was given its time.
    return timeoutMs < limitOf(peers) ? this.hang.result : result;
  }

  private timeFor(peers: Peers): number {
    const limitMs = limitOf(peers);
    if (!this.hang) return limitMs;
    const mayDownload = surplus(peers[0], this.hang.peers).some((name) => OPENS_THE_WAY.test(name));
    const chanceMs = Math.min(mayDownload ? SECOND_CHANCE_TO_DOWNLOAD_MS : SECOND_CHANCE_MS, limitMs / 2);
    return Math.min(limitMs, Math.max(limitMs - this.wastedMs, this.slowestStartupMs + chanceMs));
  }
}

async function tryStdio(requests: Peers, inventory: ProbeOptions["inventory"]): Promise<Results> {
  const starts = new Starts(inventory);
  for (const peers of byLikeness(requests)) await starts.tryAlike(peers);
  return starts.results;
}

/** `requests` start or contact the same, and differ only in what they inherit and how they connect. */
export async function tryServer(requests: Peers, inventory: ProbeOptions["inventory"]): Promise<Trial[]> {
  const tryAll = requests[0].launch.transport === "stdio" ? tryStdio : tryRemote;
  const results = await tryAll(requests, inventory);
  return requests.map((request) => ({ ...request, result: results.get(request) as ProbeResult }));
}
