import { isDeepStrictEqual } from "node:util";
import type { Attempt } from "./attempt.ts";
import { callTool } from "./call.ts";
import { discover, type Handshake, initialize, PLAIN_CLIENT } from "./handshake.ts";
import { listLeniently, listTools, PATIENCE_MS } from "./lists.ts";
import type { Client, Inventory, ProbeOptions, Toolset } from "./result.ts";
import { Refused, type Session } from "./session.ts";

/** A server that has just refused `initialize` is running, but the machine may be busy. */
const DISCOVERY_MS = 3000;

/** What every agent needs of a server: a handshake of either kind, and the lists. */
async function firstVisit(
  session: Session,
  attempt: Attempt,
  options: ProbeOptions,
): Promise<[Inventory, Handshake]> {
  const { client = PLAIN_CLIENT } = options;
  await session.transport.start();
  let isModernOnly = false;
  const handshake = await initialize(session, client).catch(async (error) => {
    // Over HTTP, the refusal is a status.
    const isRefusal = error instanceof Refused || error?.data?.status === 400;
    const modern = isRefusal && (await discover(session, client, DISCOVERY_MS));
    if (!modern) throw error;
    isModernOnly = true;
    return modern;
  });
  const startupMs = attempt.elapsedMs;
  attempt.awaiting = "tools/list";
  const inventory = {
    server: handshake.server,
    startupMs,
    isModernOnly,
    ...(await listTools(session, handshake)),
  };
  // A server without tools is of use only if it has prompts or resources.
  if (options.inventory !== "all" && inventory.tools.length > 0) return [inventory, handshake];
  attempt.awaiting = "prompts/list";
  const prompts = await listLeniently(session, "prompts", handshake);
  attempt.awaiting = "resources/list";
  const resources = await listLeniently(session, "resources", handshake);
  return [{ ...inventory, prompts, resources }, handshake];
}

/**
 * Those of the other clients that the running server treats differently, found by shaking hands again as
 * each. A server that takes only one handshake gives no sign, so each client needs a start of its own.
 */
async function clientsUnlike(
  session: Session,
  { tools }: Toolset,
  { client = PLAIN_CLIENT, otherClients = [] }: ProbeOptions,
): Promise<Client[]> {
  const unlike: Client[] = [];
  try {
    for (const other of otherClients) {
      const theirs = await initialize(session, other, PATIENCE_MS)
        .then((handshake) => listTools(session, handshake, PATIENCE_MS))
        .catch(async (error) => {
          if (!(error instanceof Refused)) throw error;
          await initialize(session, client, PATIENCE_MS);
        });
      if (!isDeepStrictEqual(theirs?.tools, tools)) unlike.push(other);
    }
  } catch {
    // It refuses any second handshake, ignores it, or has exited.
    return [...otherClients];
  }
  return unlike;
}

/**
 * Shakes hands and lists what the server offers. The caller closes the transport.
 * Agents that know the modern revision try it first. The probe tries it last, because that request ends some
 * older servers, which would then have to be started again.
 */
export async function takeInventory(
  session: Session,
  attempt: Attempt,
  options: ProbeOptions,
): Promise<Inventory> {
  const [inventory, first] = await attempt.run(() => firstVisit(session, attempt, options));
  if (options.call) await callTool(session, attempt, first, inventory.tools, options.call);
  if (inventory.isModernOnly) return inventory;
  const unlike = await clientsUnlike(session, inventory, options);
  const handshake =
    options.triesModern && (await discover(session, options.client ?? PLAIN_CLIENT, PATIENCE_MS));
  const modern = handshake
    ? await listTools(session, handshake, PATIENCE_MS).catch(() => undefined)
    : undefined;
  return { ...inventory, modern, unlike };
}
