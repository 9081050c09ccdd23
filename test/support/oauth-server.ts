import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";
import { listen, remoteRecorder } from "./servers.ts";

const SIGNING_KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const HOUR = 3600;

/** oidc-provider, with a user who agrees to everything unless `denies`. A reused refresh token ends the grant. */
async function authorizationServer({
  clients = [],
  tokenSeconds = HOUR,
  denies = false,
  revokes = true,
  intercept,
  isHidden = false,
  alwaysRefreshes = false,
}) {
  const server = await listen(async (request, response) => {
    if (await intercept?.(request, response)) return;
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    if (denies) return provider.interactionFinished(request, response, { error: "access_denied" });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    const result = { login: { accountId: "user" }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });
  const provider = new Provider(server.origin, {
    clients,
    jwks: { keys: [SIGNING_KEY] },
    cookies: { keys: ["test"] },
    scopes: ["openid", "offline_access", "read", "write"],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    ...(alwaysRefreshes && { issueRefreshToken: () => true }),
    clockTolerance: 0,
    ttl: { AccessToken: tokenSeconds, RefreshToken: HOUR, Grant: HOUR, Interaction: HOUR, Session: HOUR },
    features: {
      revocation: { enabled: revokes },
      devInteractions: { enabled: false },
      registration: { enabled: clients.length === 0 },
      resourceIndicators: {
        defaultResource: () => (isHidden ? "urn:hidden" : undefined),
        getResourceServerInfo: () => ({ scope: "read write" }),
      },
    },
  });
  return { ...server, provider };
}

/**
 * `remoteRecorder` behind OAuth. With `clients`, there is no dynamic registration.
 * `intercept` may answer for the authorization server; with `isHidden`, the server does not say where that is.
 * With `alwaysRefreshes`, a client gets a refresh token without asking for `offline_access`.
 * Set `requiredScope` to make it demand more than `read`.
 */
export async function protectedServer(options = {}) {
  const { provider, ...issuer } = await authorizationServer(options);
  const state = { requiredScope: "read", grants: [], tokens: [], refreshTokens: [], tokenRequests: [] };
  provider.on("grant.success", ({ oidc, body }) => {
    state.grants.push(oidc.params.grant_type);
    state.tokenRequests.push(oidc.body);
    state.tokens.push(body.access_token);
    state.refreshTokens.push(body.refresh_token);
  });

  const server = await remoteRecorder(async ({ url, headers }, response) => {
    if (options.isHidden && /^\/(?:resource|\.well-known)/.test(url)) return response.writeHead(404).end();
    if (url === "/resource") {
      const metadata = { resource: server.origin, authorization_servers: [issuer.origin] };
      return response.setHeader("content-type", "application/json").end(JSON.stringify(metadata));
    }
    const token = await provider.AccessToken.find(headers.authorization?.replace("Bearer ", ""));
    if (token?.scopes.has(state.requiredScope)) return false;
    const [status, error] = token ? [403, "insufficient_scope"] : [401, "invalid_token"];
    const challenge = `Bearer error="${error}", scope="${state.requiredScope}", resource_metadata="${server.origin}/resource"`;
    return response.writeHead(status, { "www-authenticate": challenge }).end();
  });

  const destroy = (model, values) =>
    Promise.all(values.map(async (value) => (await model.find(value))?.destroy()));
  return Object.assign(state, server, {
    issuer,
    liveTokens: async () => {
      const found = [
        ...state.tokens.map((token) => provider.AccessToken.find(token)),
        ...state.refreshTokens.map((token) => provider.RefreshToken.find(token)),
      ];
      return (await Promise.all(found)).filter(Boolean).length;
    },
    expireTokens: () => destroy(provider.AccessToken, state.tokens),
    revokeRefreshTokens: () => destroy(provider.RefreshToken, state.refreshTokens),
  });
}

/**
 * Follows redirects with cookies, as a browser does, and resolves to the last page's text.
 * One that `isElsewhere` cannot reach the callback, and resolves to that address instead.
 */
export async function browse(start, { isElsewhere = false } = {}) {
  const cookies = new Map();
  for (let url = new URL(start); ; ) {
    if (isElsewhere && url.origin !== new URL(start).origin) return url.href;
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { redirect: "manual", headers });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    if (!response.headers.has("location")) return response.text();
    url = new URL(response.headers.get("location"), url);
  }
}
