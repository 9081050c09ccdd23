import { isDeepStrictEqual } from "node:util";
import type { Launch } from "../model/launch.ts";
import type { Request } from "./request.ts";

/** Requests for one server that one probe may answer. */
export type Peers = [Request, ...Request[]];

/** Inherited variables that can break a server which works without them. */
const RUNTIME_VARIABLES =
  /^(?:NODE_OPTIONS|PYTHON(?:PATH|HOME)|LD_(?:PRELOAD|LIBRARY_PATH)|(?:_JAVA|JAVA_TOOL)_OPTIONS)$/;

function partition(requests: readonly Request[], fit: (a: Request, b: Request) => boolean): Peers[] {
  const parts: Peers[] = [];
  for (const request of requests) {
    const part = parts.find((peers) => peers.every((peer) => fit(peer, request)));
    if (part) part.push(request);
    else parts.push([request]);
  }
  return parts;
}

export function haveOneClient(a: Request, b: Request): boolean {
  return isDeepStrictEqual(a.connection.client, b.connection.client);
}

/** The most capable client comes first, since it is offered the most. */
export function byClient(peers: Peers): [Peers, ...Peers[]] {
  const capabilities = ([{ connection }]: Peers): number =>
    Object.keys(connection.client.capabilities).length;
  const parts = partition(peers, haveOneClient).sort((a, b) => capabilities(b) - capabilities(a));
  return parts as [Peers, ...Peers[]];
}

/** Those that reach a remote server in the very same way. A login in an entry serves that entry alone. */
export function byConnection(peers: Peers): Peers[] {
  return partition(
    peers,
    (a, b) =>
      a.heldLogin === b.heldLogin &&
      haveOneClient(a, b) &&
      a.route === b.route &&
      a.connection.leavesOrigin === b.connection.leavesOrigin,
  );
}

/** Those with the very same variables. The fullest environment comes first. */
export function byEnvironment(requests: readonly Request[]): Peers[] {
  const parts = partition(requests, (a, b) => isDeepStrictEqual(a.env, b.env));
  return parts.sort(([a], [b]) => b.env.size - a.env.size);
}

/** Those whose environments differ only in harmless variables that one of them lacks. */
export function byLikeness(peers: Peers): Peers[] {
  const agreeOn = (a: Request, b: Request, name: string): boolean =>
    a.env.has(name) === b.env.has(name) ? a.env.get(name) === b.env.get(name) : !RUNTIME_VARIABLES.test(name);
  return partition(peers, (a, b) => [...a.env.keys(), ...b.env.keys()].every((name) => agreeOn(a, b, name)));
}

/** The variables of a request that one of its peers lacks. */
export function surplus({ env }: Request, peers: Peers): string[] {
  return [...env.keys()].filter((name) => peers.some((peer) => !peer.env.has(name)));
}

/** The launch with only the variables that all have. What works so, works for all. */
export function commonLaunch(peers: Peers): Launch {
  const [first] = peers;
  if (first.launch.transport !== "stdio") return first.launch;
  const lacking = new Set(surplus(first, peers));
  const env = Object.fromEntries(Object.entries(first.launch.env).filter(([name]) => !lacking.has(name)));
  return { ...first.launch, env };
}
