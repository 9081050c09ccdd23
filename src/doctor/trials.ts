import type { Entry } from "../agents/entry.ts";
import { type ErrorCode, UserError } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import { isInstalled } from "../model/server.ts";
import { paced } from "../probe/pacing.ts";
import type { ProbeOptions } from "../probe/result.ts";
import type { Consent, ProbeRefusal } from "./consent.ts";
import type { Finding } from "./finding.ts";
import { launchKey, type Request, requestFor, type Trial, withHeldLogin } from "./request.ts";
import { tryServer } from "./sharing.ts";
import type { View, ViewedEntry } from "./view.ts";

export interface Untried extends ProbeRefusal {
  readonly view: View;
  readonly entry: Entry;
  /** It was to be started, and could not be. */
  readonly isFailure?: boolean;
  readonly code?: ErrorCode;
}

/** Shows a person how far the probes have come. */
export interface Progress {
  /** The names of the servers that have yet to answer. None means that the probes are over. */
  awaiting(names: readonly string[]): void;
  found(findings: readonly Finding[]): void;
}

export interface TrialOptions extends Pick<ProbeOptions, "inventory"> {
  readonly consent: Consent;
  readonly progress?: Progress;
}

/** The launcher starts an installed entry from its copy. Until there is one, npx fetches the same. */
async function asInstalled(request: Request): Promise<Request> {
  const { launch, entry, view } = request;
  if (launch.transport !== "stdio" || !isInstalled(entry.server)) return request;
  const { preferInstalled } = await import("../packages/installed-launch.ts");
  return { ...request, launch: await preferInstalled(view.context.host, launch) };
}

/** What may be started in each agent's place, and why the rest may not. */
export async function prepareTrials(
  viewed: readonly ViewedEntry[],
  consent: Consent,
): Promise<{ requests: Request[]; untried: Untried[] }> {
  const requests: Request[] = [];
  const untried: Untried[] = [];
  for (const [view, entry] of viewed) {
    const allowed = await consent.toStart(entry, view);
    try {
      if (allowed && "reason" in allowed) untried.push({ view, entry, ...allowed });
      else if (allowed)
        requests.push(await asInstalled(await withHeldLogin(await requestFor(allowed, entry, view))));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      untried.push({
        view,
        entry,
        reason: error.message,
        hint: error.hint ?? "Correct the entry.",
        isFailure: true,
        code: error.code,
      });
    }
  }
  return { requests, untried };
}

/** `onTried` gets the trials of each server as soon as they are over. */
export async function tryServers(
  viewed: readonly ViewedEntry[],
  { consent, inventory, progress }: TrialOptions,
  onTried?: (trials: readonly Trial[]) => void,
): Promise<{ trials: Trial[]; untried: Untried[] }> {
  const { requests, untried } = await prepareTrials(viewed, consent);
  const servers = groupBy(requests, launchKey);
  const awaited = new Set(servers);
  const showAwaited = (): void => progress?.awaiting([...awaited].flat().map(({ entry }) => entry.name));
  const results = new Map<Request, Trial>();
  showAwaited();
  await paced(servers, async (server) => {
    const trials = await tryServer(server, inventory);
    for (const [index, request] of server.entries()) results.set(request, trials[index] as Trial);
    awaited.delete(server);
    onTried?.(trials);
    showAwaited();
  });
  return { trials: requests.map((request) => results.get(request) as Trial), untried };
}
