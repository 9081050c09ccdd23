import type { Consent } from "../../doctor/consent.ts";
import { UserError } from "../../model/errors.ts";
import type { StdioLaunch } from "../../model/launch.ts";
import type { Refusal } from "../../model/refusal.ts";
import { readInstallable } from "../../model/runners/installable.ts";
import { exactVersionOf } from "../../model/runners/versions.ts";
import { commandLineOf } from "../../model/runners/words.ts";
import { install } from "../../packages/install.ts";
import { lookUpVersion } from "../../packages/look-up.ts";
import { lookOnShelf } from "../../packages/store.ts";
import { Draft, targetOf } from "../../planning/draft.ts";
import { finish } from "../../planning/finish.ts";
import type { Outcome } from "../../planning/outcome.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { noteCopiesOfChanged } from "../holders.ts";
import type { Decision } from "./decision.ts";
import { refuseLeavingNpx, refuseLeavingShelf } from "./left-behind.ts";
import { failureOf, forEachRunnable, launchWithVersion, type Runnable } from "./runnable.ts";
import {
  type PackageFocus,
  type PackageUse,
  packageUses,
  type StdioEntry,
  unreadableFiles,
  writableServers,
} from "./uses.ts";

export interface InstallRequest extends PackageFocus {
  readonly consent: Consent;
  /** Finds the versions, and installs nothing. */
  readonly isPreview?: boolean;
  readonly onInstall?: (name: string, spec: string) => void;
}

/** Puts one version of a use's package into the store, unless it is there. */
export async function installVersion(
  { host, root }: Workspace,
  use: PackageUse,
  runnable: Runnable,
  version: string,
  onInstall?: InstallRequest["onInstall"],
): Promise<Decision> {
  const { surroundings } = runnable;
  const declared = Object.entries(surroundings.env).filter(([name]) =>
    use.entries.some(({ server }) => server.env.has(name)),
  );
  try {
    // Some agents withhold the user's variables. One that names a registry leads the others to another shelf.
    for (const env of [Object.fromEntries(declared), surroundings.env]) {
      const found = lookOnShelf(host, { ...launchWithVersion(runnable, version), env });
      // The launcher hands such a line to npx.
      if (!found) break;
      if (!found.receipt) onInstall?.(use.name, `${found.wanted.name} ${version}`);
      await install(found, surroundings, root ?? host.cwd);
    }
    return { use, version };
  } catch (error) {
    return { use, refusal: failureOf(error, runnable.secrets) };
  }
}

function obstacleOf({ server }: StdioEntry): string | undefined {
  const read = readInstallable(commandLineOf(server));
  return typeof read === "string" ? read : undefined;
}

/** Installs the version that npx would start now. No entry is written yet. */
export async function installPackages(workspace: Workspace, request: InstallRequest): Promise<Decision[]> {
  const { names, consent, isPreview, onInstall } = request;
  const uses = packageUses(workspace, request).filter(({ run }) => run.ecosystem === "npm");
  const other = names.find((name) => !uses.some((use) => use.name === name));
  if (other) throw new UserError("unsupported", `"${other}" cannot be installed: npx does not start it`);

  const unfit = uses.flatMap((use) =>
    use.entries.flatMap((entry): Decision[] => {
      const reason = obstacleOf(entry);
      if (!reason) return [];
      const refusal: Refusal = { code: "unsupported", reason, isExpected: names.length === 0 };
      return [{ use: { ...use, entries: [entry] }, refusal }];
    }),
  );
  const fit = uses
    .map((use) => ({ ...use, entries: use.entries.filter((entry) => !obstacleOf(entry)) }))
    .filter(({ entries }) => entries.length > 0);
  const decisions = await forEachRunnable(workspace, fit, consent, async (use, runnable) => {
    const { run, surroundings } = runnable;
    const refusal = use.entries.some(({ server }) => !server.installed) && (await refuseLeavingNpx(runnable));
    if (refusal) return { use, refusal };
    const version =
      exactVersionOf(run) ?? (await lookUpVersion(run, run.package.version ?? "*", surroundings));
    return isPreview ? { use, version } : installVersion(workspace, use, runnable, version, onInstall);
  });
  return [...decisions, ...unfit];
}

/** Gives installed servers back to npx, at the version that they name. */
export function planRevert(workspace: Workspace, focus: PackageFocus): Outcome {
  const draft = new Draft(workspace, focus);
  draft.errors.push(...unreadableFiles(workspace, focus));
  for (const entry of writableServers(workspace, focus).flatMap(([, entries]) => entries)) {
    const { server } = entry;
    if (server?.transport !== "stdio" || !server.installed) continue;
    const { host, root = host.cwd } = workspace;
    const env = host.env as StdioLaunch["env"];
    const refusal = refuseLeavingShelf(host, {
      transport: "stdio",
      ...commandLineOf(server),
      env,
      cwd: root,
    });
    if (refusal) draft.skip(targetOf(entry), refusal);
    else draft.put(targetOf(entry), { ...server, installed: false }, { refresh: true });
  }
  noteCopiesOfChanged(draft, focus);
  return finish(draft);
}
