import type { Entry } from "../agents/agent.ts";
import { UserError } from "../model/errors.ts";
import type { Launch } from "../model/launch.ts";
import { findSecrets } from "../model/secrets.ts";
import { matchesWildcard, referencesOf, type Server } from "../model/server.ts";
import { isVariable } from "../model/template.ts";
import type { Consent, Refusal } from "./consent.ts";
import { secretsOf } from "./finding.ts";
import { finalLaunch } from "./launch.ts";
import { probeAll } from "./probe/probe.ts";
import type { ProbeOptions, ProbeResult } from "./probe/result.ts";
import type { Subject, View } from "./view.ts";

/** A server that has hung once gets this long in each other agent's environment. */
const SECOND_CHANCE_MS = 10_000;
/** Inherited variables that can break a server which works without them. */
const STEERING =
  /^(?:NODE_OPTIONS|PYTHON(?:PATH|HOME)|LD_(?:PRELOAD|LIBRARY_PATH)|(?:_JAVA|JAVA_TOOL)_OPTIONS)$/;

interface Request {
  readonly view: View;
  readonly entry: Entry;
  readonly launch: Launch;
  readonly secrets: readonly string[];
  readonly limit: { readonly ms: number; readonly setting: string };
  /** The environment, without what the agent adds to announce itself. */
  readonly env: ReadonlyMap<string, string>;
}

/** One entry, tried as its agent would. */
export interface Trial extends Request {
  readonly result: ProbeResult;
}

export interface Untried extends Refusal {
  readonly view: View;
  readonly entry: Entry;
  /** It was to be started, and could not be. */
  readonly isFailure?: boolean;
}

export interface TrialOptions extends Pick<ProbeOptions, "inventory"> {
  readonly consent: Consent;
  readonly onProgress?: (done: number, total: number) => void;
}

async function requestFor(native: Server, [view, entry]: Subject): Promise<Request> {
  const { launch, secrets } = await finalLaunch(native, entry, view);
  const { announced = {}, variables } = view.trustedRuntime;
  const env = Object.entries(launch.transport === "stdio" ? launch.env : {});
  // A variable's name may be the only sign that a value in an argument or a URL is secret.
  const referenced = referencesOf(entry.server ?? native)
    .filter(isVariable)
    .flatMap(({ variable }) => findSecrets(variables[variable] ?? "", variable));
  return {
    view,
    entry,
    launch,
    secrets: [...secrets, ...referenced, ...secretsOf(entry)],
    limit: view.trustedRuntime.startupLimit(native),
    env: new Map(env.filter(([name]) => !Object.hasOwn(announced, name))),
  };
}

/** Equal for launches that differ only in what they inherit. */
export function launchKey({ launch, entry: { server } }: Pick<Request, "launch" | "entry">): string {
  const sorted = (table: object): unknown[] => Object.entries(table).sort();
  if (launch.transport !== "stdio")
    return JSON.stringify([launch.transport, launch.url, sorted(launch.headers)]);
  const declared = server?.transport === "stdio" ? [...server.env.keys()].sort() : [];
  return JSON.stringify([
    launch.command,
    launch.args,
    launch.cwd,
    declared.map((key) => [key, launch.env[key]]),
  ]);
}

function isWithin(narrow: Request, wide: Request): boolean {
  return (
    [...narrow.env].every(([name, value]) => wide.env.get(name) === value) &&
    [...wide.env.keys()].every((name) => narrow.env.has(name) || !STEERING.test(name))
  );
}

type Party = [leader: Request, ...followers: Request[]];

/** Groups requests behind the one with the narrowest environment. */
function parties(
  requests: readonly Request[],
  follows: (leader: Request, other: Request) => boolean,
): Party[] {
  const byLaunch = new Map<string, Party[]>();
  for (const request of requests.toSorted((a, b) => a.env.size - b.env.size)) {
    const key = launchKey(request);
    const known = byLaunch.get(key) ?? [];
    const party = known.find(([leader]) => follows(leader, request));
    if (party) party.push(request);
    else byLaunch.set(key, [...known, [request]]);
  }
  return [...byLaunch.values()].flat();
}

/** With less in its environment a server may fail, or offer fewer tools than a filter names. */
function speaksFor(result: ProbeResult, leader: Request, { env, entry: { server } }: Request): boolean {
  if (env.size === leader.env.size) return true;
  const named = [...(server?.includeTools ?? []), ...(server?.excludeTools ?? [])];
  return result.ok && named.every((tool) => result.tools.some(({ name }) => isSameTool(tool, name)));
}

async function loginFor({ launch, view }: Request): Promise<Pick<ProbeOptions, "authProvider" | "secrets">> {
  if (launch.transport === "stdio" || !URL.canParse(launch.url)) return {};
  if (Object.keys(launch.headers).some((name) => name.toLowerCase() === "authorization")) return {};
  const { savedLogin } = await import("../launcher/saved-login.ts");
  // Without a readable login the server answers 401, and that finding says what to do.
  const login = await savedLogin(view.context.host, launch.url).catch(() => undefined);
  return { authProvider: login, secrets: login?.secrets() };
}

/** Starts each server once where that answers for every agent, and again for those where it does not. */
export async function tryServers(
  subjects: readonly Subject[],
  { consent, inventory, onProgress }: TrialOptions,
): Promise<{ trials: Trial[]; untried: Untried[] }> {
  const requests: Request[] = [];
  const untried: Untried[] = [];
  for (const subject of subjects) {
    const [view, entry] = subject;
    const allowed = await consent.toStart(entry, view);
    try {
      if (allowed && "reason" in allowed) untried.push({ view, entry, ...allowed });
      else if (allowed) requests.push(await requestFor(allowed, subject));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      untried.push({
        view,
        entry,
        reason: error.message,
        hint: error.hint ?? "Correct the entry.",
        isFailure: true,
      });
    }
  }

  const results = new Map<Request, ProbeResult>();
  let [done, total] = [0, 0];
  const run = async (groups: readonly Party[]): Promise<void> => {
    total += groups.length;
    if (groups.length > 0) onProgress?.(done, total);
    const probes = groups.map(async (party) => {
      const [leader] = party;
      const login = await loginFor(leader);
      const earlier = results.get(leader);
      const hasHung = earlier?.ok === false && earlier.kind === "timeout";
      const limitMs = Math.max(...party.map(({ limit }) => limit.ms));
      const secrets = [...party.flatMap((request) => request.secrets), ...(login.secrets ?? [])];
      const timeoutMs = hasHung ? Math.min(limitMs, SECOND_CHANCE_MS) : limitMs;
      return { ...login, party, launch: leader.launch, hasHung, inventory, secrets, timeoutMs };
    });
    await probeAll(await Promise.all(probes), (result, { party, hasHung }) => {
      const hangsAgain = hasHung && !result.ok && result.kind === "timeout";
      if (!hangsAgain) for (const request of party) results.set(request, result);
      onProgress?.(++done, total);
    });
  };

  const first = parties(requests, isWithin);
  await run(first);
  const doubtful = first.flatMap(([leader, ...followers]) =>
    followers.filter((other) => !speaksFor(results.get(leader) as ProbeResult, leader, other)),
  );
  await run(parties(doubtful, (leader, other) => isWithin(leader, other) && isWithin(other, leader)));
  const trials = requests.map((request) => ({ ...request, result: results.get(request) as ProbeResult }));
  return { trials, untried };
}

/** Whether a name in a filter may mean this tool, in any agent's spelling. */
export function isSameTool(named: string, tool: string): boolean {
  const plain = (name: string): string => name.replace(/[^\w*-]/g, "_");
  return matchesWildcard(plain(named), plain(tool));
}
