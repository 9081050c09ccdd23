import {
  type AuthProvider,
  type FetchLike,
  type OAuthClientProvider,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { RemoteLaunch } from "../model/launch.ts";

export type Credentials = AuthProvider | OAuthClientProvider;

/** Redirects are followed within the URL's origin only, so headers and tokens reach no other. */
export function remoteTransport(
  launch: RemoteLaunch,
  authProvider?: Credentials,
  fetch?: FetchLike,
): StreamableHTTPClientTransport | SSEClientTransport {
  const Transport = launch.transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(launch.url), {
    authProvider,
    fetch,
    requestInit: { headers: launch.headers },
    redirectPolicy: "same-origin",
  });
}
