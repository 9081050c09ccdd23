import { UserError } from "../model/errors.ts";
import type { RemoteServer } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import { requireEntries } from "../workspace/lookup.ts";
import type { Selection, Workspace } from "../workspace/workspace.ts";

/** The entries that a login under this name is for. They share one URL, since tokens belong to the URL. */
export function loginTargets(
  workspace: Workspace,
  name: string,
  selection: Selection,
): [RemoteServer, ...RemoteServer[]] {
  const [first, ...others] = requireEntries(workspace, name, selection).flatMap(({ server }) =>
    server && server.transport !== "stdio" ? [server] : [],
  );
  if (!first)
    throw new UserError(`"${name}" is not a remote server`, "Only a server with a URL has a login.");
  if (others.some(({ url }) => formatTemplate(url) !== formatTemplate(first.url))) {
    throw new UserError(
      `the entries named "${name}" have different URLs`,
      "Choose one with --agent or --scope.",
    );
  }
  return [first, ...others];
}
