import type { Command } from "commander";
import { resolveLaunch } from "../../launcher/resolve.ts";
import { openSecretStore } from "../../launcher/secret-store.ts";
import { loginTargets } from "../../manage/login-target.ts";
import { planUpdate } from "../../manage/update.ts";
import type { OAuthSettings, RemoteServer } from "../../model/server.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { parsePort, type ServerFlags } from "../adding/server-flags.ts";
import { carryOut, mayAsk } from "../carry-out.ts";
import {
  collectList,
  type SelectionOptions,
  selectionOf,
  type WriteOptions,
  withExamples,
  withSelection,
  withWriting,
} from "../options.ts";
import { secretLocation } from "../output/secret-location.ts";
import { askSecret, confirm } from "../prompts/ask.ts";
import type { Session } from "../session.ts";

interface Options
  extends SelectionOptions,
    WriteOptions,
    Pick<ServerFlags, "clientId" | "callbackPort" | "oauthScopes"> {
  readonly browser: boolean;
}

/** Agents keep different parts of the settings, so each comes from the first entry that has it. */
function settingsOf(servers: readonly RemoteServer[], options: Options): OAuthSettings {
  const configured = <K extends keyof OAuthSettings>(key: K): OAuthSettings[K] =>
    servers.find(({ oauth }) => oauth[key] !== undefined)?.oauth[key];
  return {
    clientId: options.clientId ?? configured("clientId"),
    callbackPort: options.callbackPort ?? configured("callbackPort"),
    scopes: options.oauthScopes ?? configured("scopes"),
  };
}

async function clientSecretOf(session: Session, options: Options): Promise<string | undefined> {
  const given = session.host.env.MCP_CLIENT_SECRET;
  if (given || !mayAsk(session, options)) return given || undefined;
  return (await askSecret("Client secret (empty if the client has none)")) || undefined;
}

async function authorize(
  session: Session,
  server: RemoteServer,
  oauth: OAuthSettings,
  options: Options,
): Promise<void> {
  const { host, terminal } = session;
  const { launch, secrets } = await resolveLaunch(host, server);
  const { location } = await openSecretStore(host);
  const { logIn } = await import("../../launcher/login.ts");
  await logIn(host, launch, {
    ...oauth,
    secrets,
    clientSecret: oauth.clientId === undefined ? undefined : await clientSecretOf(session, options),
    async visit({ href }) {
      terminal.warn([
        [`${options.browser ? "If no browser opens, open" : "Open"} this page to log in:`],
        [href],
      ]);
      if (!options.browser) return;
      const { default: open } = await import("open");
      // The printed address serves when there is no browser.
      await open(href).catch(() => {});
    },
  });
  terminal[options.json ? "warn" : "print"]([
    [`Logged in to ${new URL(launch.url).origin}. The tokens are in ${secretLocation(session, location)}.`],
  ]);
}

async function login(session: Session, name: string, options: Options): Promise<void> {
  const selection = selectionOf(options);
  const servers = loginTargets(new Workspace(session.host), name, selection);
  if (!options.dryRun) await authorize(session, servers[0], settingsOf(servers, options), options);

  const isShared = servers.every(({ sharedLogin }) => sharedLogin);
  const question = `Route ${name} through the launcher, so that every agent uses this login?`;
  if (
    !isShared &&
    (options.yes || options.dryRun || (mayAsk(session, options) && (await confirm(question, true))))
  ) {
    await carryOut(session, options, {
      title: `login ${name}`,
      plan: (workspace) =>
        planUpdate(workspace, name, selection, (server) =>
          server.transport === "stdio" ? server : { ...server, sharedLogin: true },
        ),
    });
  } else if (options.json) {
    session.terminal.json({ changes: [], conflicts: [], skipped: [], notes: [], errors: [] });
  } else if (!isShared) {
    session.terminal.print([
      ["Agents that connect by themselves do not use this login; --yes changes that."],
    ]);
  }
}

export function define(command: Command, session: Session): void {
  withWriting(withSelection(command))
    .description("log in to a remote server with OAuth, once for all agents")
    .argument("<name>")
    .option("--no-browser", "print the login page's URL and open nothing")
    .option("--client-id <id>", "a registered client; its secret is asked for, or is MCP_CLIENT_SECRET")
    .option(
      "--callback-port <port>",
      "the port of the redirect to http://localhost:<port>/callback",
      parsePort,
    )
    .option("--oauth-scopes <scopes>", "the scopes to ask for", collectList)
    .action((name: string, options: Options) => login(session, name, options));
  withExamples(
    command,
    "mcpctl login tracker",
    "mcpctl login tracker --no-browser --callback-port 8765 --yes",
  );
}
