import type { UserError } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import type { Scope } from "../model/server.ts";
import { knownProjects } from "../workspace/known-projects.ts";
import { Workspace } from "../workspace/workspace.ts";
import { type FocusOptions, focusOf } from "./options.ts";
import { errorsJson } from "./output/error.ts";
import { styled } from "./output/line.ts";
import { type Listing, listingOf } from "./output/listing.ts";
import { legendOf, type ServerRow, serverTable } from "./output/server-table.ts";
import { EXIT, type Session } from "./session.ts";

/** The user's servers, or one project's own. */
interface Section {
  readonly project?: string;
  readonly listings: readonly Listing[];
  readonly errors: readonly UserError[];
}

function sectionOf(
  workspace: Workspace,
  scopes: readonly Scope[],
  options: FocusOptions,
): Omit<Section, "project"> {
  const { agents, scope: wanted } = focusOf(options);
  const listings = scopes
    .filter((scope) => !wanted || scope === wanted)
    .map((scope) => listingOf(workspace, { agents, scope }));
  const errors = listings.flatMap((listing) => [
    ...listing.agents.flatMap((agent) => workspace.configuration(agent).problems).map(({ error }) => error),
    ...(listing.errors ?? []),
  ]);
  return { listings: listings.filter(({ entries }) => entries.length > 0), errors };
}

function titleOf(project: string | undefined, home: string): string {
  if (project === undefined) return "In every project";
  const rest = project.slice(home.length);
  return project.startsWith(home) && /^(?:[\\/]|$)/.test(rest) ? `~${rest}` : project;
}

/** Resolves to the rows that it has printed. */
async function printSection(session: Session, { project, listings }: Section): Promise<ServerRow[]> {
  const { terminal, host } = session;
  const title = titleOf(project, host.home);
  const rows = listings.flatMap((listing) => listing.rows());
  const agents = [...new Set(listings.flatMap((listing) => listing.agents))];
  terminal.print([[styled("cyan", title)], ...(await serverTable(rows, agents, terminal))]);
  return rows;
}

/** `list --all`: the user's servers once, and then each project's own. */
export async function listAll(session: Session, options: FocusOptions): Promise<void> {
  const { terminal, host } = session;
  const here = new Workspace(host);
  const known = knownProjects(here);
  const sections: Section[] = [
    sectionOf(here, ["user"], options),
    ...known.projects.map((workspace) => ({
      project: workspace.host.cwd,
      ...sectionOf(workspace, workspace.root ? ["project", "local"] : ["local"], options),
    })),
  ];
  // Every project meets a broken file of the user's.
  const met = [...known.errors, ...sections.flatMap(({ errors }) => errors)];
  const errors = groupBy(met, ({ position, message }) => [position, message]).map(([error]) => error);
  for (const error of errors) session.report(error);
  if (errors.length > 0) session.exitWith(EXIT.attention);

  const shown = sections.filter(({ listings }) => listings.length > 0);
  if (options.json) {
    const servers = shown.flatMap(({ project = null, listings }) =>
      listings.flatMap((listing) => listing.json()).map((server) => ({ ...server, project })),
    );
    return terminal.json({ servers, errors: errorsJson(errors) });
  }
  if (shown.length === 0) terminal.print([["No servers, in any project that the agents know."]]);
  const rows: ServerRow[] = [];
  for (const section of shown) {
    if (section !== shown[0]) terminal.print([[]]);
    rows.push(...(await printSection(session, section)));
  }
  terminal.print(legendOf(rows));
}
