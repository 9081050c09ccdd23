import { sendsToken } from "../request.ts";
import type { Evidence, Explanation, Signature } from "./signature.ts";

function otherTransport({ result, entry, view }: Evidence): Explanation | undefined {
  if (result.kind !== "wrong-transport" || !entry.server || entry.server.transport === "stdio")
    return undefined;
  const fallsBack = view.diagnosis.triesBothTransports?.(entry);
  return {
    severity: fallsBack ? "info" : "error",
    effect: `${view.agent.title} ${fallsBack ? "falls back on it" : "does not try the other"}.`,
    hint: "Change the entry's transport.",
    fix: { server: { ...entry.server, transport: result.works } },
  };
}

/** A 401 to a request that had no token. */
function refusalOf({ result, launch }: Evidence): { oauth: boolean; needsClient?: boolean } | undefined {
  return result.kind === "unauthorized" && result.status === 401 && !sendsToken(launch) ? result : undefined;
}

/** A refresh token may work only once, so a renewal here would log the agent out. */
function awaitsRenewal(evidence: Evidence): Explanation | undefined {
  if (!refusalOf(evidence) || !evidence.heldLogin?.isRenewable) return undefined;
  const { title } = evidence.view.agent;
  return {
    message: `Not probed: it refuses the last token of ${title}'s login, which only ${title} may renew.`,
    hint: `Start ${title}, then run this command again.`,
  };
}

function heldLoginNeeded(evidence: Evidence): Explanation | undefined {
  const { entry, view, heldLogin } = evidence;
  const refusal = refusalOf(evidence);
  if (!heldLogin || !refusal || !(refusal.oauth || heldLogin.accessToken)) return undefined;
  const { title } = view.agent;
  // `mcpctl login` takes no command, not even one that the agent reads as a URL.
  const orShare =
    entry.server?.transport === "stdio"
      ? ""
      : `, or run \`mcpctl login ${entry.name}\` and let all agents use that login`;
  return {
    message: "It answers 401 and asks for a login.",
    effect: heldLogin.accessToken ? `${title}'s own no longer works.` : `${title} has none.`,
    hint: `Log in from ${title}${orShare}.`,
  };
}

function registeredClient(evidence: Evidence): Explanation | undefined {
  const { server } = evidence.entry;
  if (!refusalOf(evidence)?.needsClient || !server || server.transport === "stdio") return undefined;
  if (server.oauth.clientId || server.oauth.registrationUrl) return undefined;
  return {
    message: "It asks for a login, but lets no client register itself, and the entry has no client id.",
    hint: [
      "Send a token in an Authorization header. Or register a client with the provider, add the server again, and",
      { step: "give-client" },
    ],
  };
}

function login(evidence: Evidence): Explanation | undefined {
  const { entry, view } = evidence;
  if (!refusalOf(evidence)?.oauth) return undefined;
  return {
    message: "It answers 401 and asks for a login.",
    severity: entry.launcher ? "error" : "warning",
    effect: entry.launcher ? undefined : `${view.agent.title} may have a login of its own.`,
    hint: `Run \`mcpctl login ${entry.name}\`.`,
  };
}

function key(evidence: Evidence): Explanation | undefined {
  if (!refusalOf(evidence)) return undefined;
  return {
    message:
      "It answers 401 with no Bearer challenge and no OAuth metadata, so it wants a key and offers no login.",
    hint: "Send a valid key in the header that its documentation names, often Authorization or X-API-Key.",
  };
}

/** A 403 to the token of the agent's own login. */
function heldLoginForbidden({ result, heldLogin, view }: Evidence): Explanation | undefined {
  if (result.kind !== "unauthorized" || !heldLogin?.accessToken) return undefined;
  const { title } = view.agent;
  return {
    effect: `It refuses the token of ${title}'s login.`,
    hint: `Log in again from ${title}, with an account that may use this server.`,
  };
}

/** A 403 to a request that had no header to find fault with. */
function forbidden({ result, launch }: Evidence): Explanation | undefined {
  if (result.kind !== "unauthorized" || launch.transport === "stdio" || sendsToken(launch)) return undefined;
  if (Object.keys(launch.headers).length > 0) return undefined;
  return {
    hint: "Send the key that it wants in a header. If a sign-in page or a VPN guards it, send that gateway's token, or join its network.",
  };
}

/** The statuses for which the URL's path is not to blame. */
const STATUS_HINTS: readonly (readonly [status: RegExp, hint: string])[] = [
  [
    /400/,
    "Check that the entry has the headers and parameters that it needs, such as a key, and the URL's path.",
  ],
  [/421/, "Use the host name that the server expects, or add this one to its allowed hosts."],
  [/429/, "Try again later. A key of your own may raise its limit."],
  [/^5/, "The server, or a gateway before it, is failing. Try again later, or read its log."],
];

function byStatus({ result }: Evidence): Explanation | undefined {
  const known = result.kind === "http" && STATUS_HINTS.find(([status]) => status.test(`${result.status}`));
  return known ? { hint: known[1] } : undefined;
}

export const REMOTE_SIGNATURES: readonly Signature[] = [
  { rule: "wrong-transport", explain: otherTransport },
  { rule: "not-probed", explain: awaitsRenewal },
  { rule: "login-needed", explain: registeredClient },
  { rule: "login-needed", explain: heldLoginNeeded },
  { rule: "login-needed", explain: login },
  { rule: "credentials-rejected", explain: key },
  { rule: "credentials-rejected", explain: heldLoginForbidden },
  { rule: "credentials-rejected", explain: forbidden },
  { rule: "protocol-error", explain: byStatus },
];
