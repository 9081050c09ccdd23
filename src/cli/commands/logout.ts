import type { Command } from "commander";
import { resolveLaunch } from "../../launcher/resolve.ts";
import { loginTargets } from "../../manage/login-target.ts";
import { isHttpUrl } from "../../model/url.ts";
import { Workspace } from "../../workspace/workspace.ts";
import {
  type SelectionOptions,
  selectionOf,
  type WriteOptions,
  withExamples,
  withSelection,
  withWriting,
} from "../options.ts";
import type { Session } from "../session.ts";

async function urlOf({ host }: Session, name: string, options: SelectionOptions): Promise<string> {
  if (isHttpUrl(name)) return name;
  const [server] = loginTargets(new Workspace(host), name, selectionOf(options));
  return (await resolveLaunch(host, { ...server, headers: new Map() })).launch.url;
}

export function define(command: Command, session: Session): void {
  withWriting(withSelection(command))
    .description("delete the tokens of `mcpctl login`")
    .argument("<name>", "a server's name, or the URL of one that was removed")
    .action(async (name: string, options: SelectionOptions & WriteOptions) => {
      const url = await urlOf(session, name, options);
      const { hasLogin, logOut } = await import("../../launcher/saved-login.ts");
      const wasLoggedIn = await (options.dryRun ? hasLogin : logOut)(session.host, url);
      const { origin } = new URL(url);
      if (options.json) return session.terminal.json({ origin, wasLoggedIn });
      const done = options.dryRun ? "Would log out of" : "Logged out of";
      session.terminal.print([[`${wasLoggedIn ? done : "You were not logged in to"} ${origin}.`]]);
    });
  withExamples(command, "mcpctl logout tracker");
}
