import { holdsText } from "../agents/environment.ts";
import { UserError } from "../model/errors.ts";
import type { LoginExtras } from "../model/login-extras.ts";
import { loginRedirect, type OAuthSettings, oauthAddresses, type RemoteServer } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import { redirectOf } from "../planning/redirects.ts";
import { requireManagedEntries } from "../workspace/lookup.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";

export interface LoginTarget {
  /** The first entry's server, with the OAuth settings of all. */
  readonly server: RemoteServer;
  readonly extras: LoginExtras;
  /** Whether every entry already uses mcpctl's login. */
  readonly isShared: boolean;
  /** An agent's usual redirect, when its entry has the whole URL. The decoded server keeps only the port. */
  readonly spelledRedirect?: string;
}

export function remoteServersOf(entries: readonly AgentEntry[]): RemoteServer[] {
  return entries.flatMap(({ server }) => (server && server.transport !== "stdio" ? [server] : []));
}

/** Until a sync the entries may hold different parts, so each comes from the first that has it. */
function settingsOf(servers: readonly RemoteServer[]): OAuthSettings {
  const first = <K extends keyof OAuthSettings>(key: K): OAuthSettings[K] =>
    servers.find(({ oauth }) => oauth[key] !== undefined)?.oauth[key];
  return {
    clientId: first("clientId"),
    callbackPort: first("callbackPort"),
    scopes: first("scopes"),
    ...oauthAddresses(first),
  };
}

function extrasOf(entries: readonly AgentEntry[], { clientId }: OAuthSettings): LoginExtras {
  const ofThisClient = entries.filter((entry) => remoteServersOf([entry])[0]?.oauth.clientId === clientId);
  const all = ofThisClient.map(({ agent, raw }) => agent.dialect.loginExtras?.(raw) ?? {});
  return {
    clientSecret: all.find(({ clientSecret }) => clientSecret)?.clientSecret,
    audience: all.find(({ audience }) => audience)?.audience,
  };
}

/** Undefined when some entry uses mcpctl's usual redirect, because the client then allows that one. */
function spelledRedirectIn(
  entries: readonly AgentEntry[],
  { callbackPort, callbackUrl }: OAuthSettings,
): string | undefined {
  if (callbackUrl || !callbackPort) return undefined;
  const redirects = entries.map(redirectOf);
  if (redirects.includes(loginRedirect(callbackPort))) return undefined;
  return redirects.find((redirect, index) => redirect && holdsText(entries[index]?.raw, redirect));
}

/** What a login under this name is for. Its entries share one URL, since tokens belong to the URL. */
export function loginTarget(workspace: Workspace, name: string, focus: Focus): LoginTarget {
  const entries = requireManagedEntries(workspace, name, focus);
  const servers = remoteServersOf(entries);
  const [first] = servers;
  if (!first)
    throw new UserError(
      "unsupported",
      `"${name}" is not a remote server`,
      "Only a server with a URL has a login.",
    );
  if (servers.some(({ url }) => formatTemplate(url) !== formatTemplate(first.url))) {
    throw new UserError("ambiguous", `the entries named "${name}" have different URLs`, {
      step: "choose-agent-or-scope",
    });
  }
  const oauth = settingsOf(servers);
  return {
    server: { ...first, oauth },
    extras: extrasOf(entries, oauth),
    isShared: servers.every(({ sharedLogin }) => sharedLogin),
    spelledRedirect: spelledRedirectIn(entries, oauth),
  };
}
