import { type Command, Option } from "commander";
import { UserError } from "../../model/errors.ts";
import { count } from "../../model/words.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut } from "../carry-out.ts";
import { probing } from "../doctor/probing.ts";
import {
  type FocusOptions,
  focusOf,
  type WriteOptions,
  withExamples,
  withFocus,
  withNotes,
  withWriting,
} from "../options.ts";
import { useJson } from "../packages/use.ts";
import type { Session } from "../session.ts";

interface Options extends FocusOptions, WriteOptions {
  readonly revert?: boolean;
  readonly prune?: boolean;
}

async function install(session: Session, names: string[], options: Options): Promise<void> {
  const { installPackages } = await import("../../operations/packages/install.ts");
  const { planDecisions } = await import("../../operations/packages/decision.ts");
  const focus = { ...options, ...focusOf(options), names };
  // One version may serve several servers, and may take a second copy.
  const fetched = new Set<string>();
  const decisions = await installPackages(new Workspace(session.host), {
    ...focus,
    consent: probing(session, options).consent,
    isPreview: options.dryRun,
    onInstall(name, spec) {
      if (fetched.has(spec)) return;
      fetched.add(spec);
      session.terminal.warn([[`Installing ${spec}, for ${name}.`]]);
    },
  });
  const done = decisions.filter((decision) => "version" in decision);
  const asTheyWere = fetched.size > 0 ? `Installed ${count(fetched.size, "package")}.` : "Already installed.";
  await carryOut(session, options, {
    title: ["install", ...new Set(done.map(({ use }) => use.name))].join(" "),
    plan: (workspace) => planDecisions(workspace, focus, decisions, true),
    whenIdle: done.length === 0 ? "No server is started by npx." : options.dryRun ? undefined : asTheyWere,
    details: () => ({ installed: done.map(({ use, version }) => ({ ...useJson(use), version })) }),
  });
}

async function revert(session: Session, names: string[], options: Options): Promise<void> {
  const { planRevert } = await import("../../operations/packages/install.ts");
  await carryOut(session, options, {
    title: ["install --revert", ...names].join(" "),
    plan: (workspace) => planRevert(workspace, { ...focusOf(options), names }),
    whenIdle: "No installed server to give back to npx.",
  });
}

/** It asks nothing, because a version that is wanted after all is installed again at its next start. */
async function prune({ host, terminal }: Session, names: string[], { dryRun, json }: Options): Promise<void> {
  if (names.length > 0)
    throw new UserError("usage", "--prune takes no names", "It clears every unused version.");
  const { unusedVersions } = await import("../../operations/packages/unused.ts");
  const { removeShelf } = await import("../../packages/install.ts");
  const unused = unusedVersions(host);
  const pruned = unused.filter(({ reason }) => !reason);
  const kept = unused.filter(({ reason }) => reason);
  for (const { directory } of dryRun ? [] : pruned) await removeShelf(directory);
  if (json) terminal.json({ pruned, kept });
  else if (unused.length === 0) terminal.print([["No installed version is unused."]]);
  else
    terminal.print([
      ...pruned.map(({ spec }) => [`${dryRun ? "Would clear" : "Cleared"} ${spec}.`]),
      ...kept.map(({ spec, reason }) => [`Kept ${spec}: ${reason}.`]),
    ]);
}

export function define(command: Command, session: Session): void {
  withWriting(withFocus(command))
    .description("install npx servers once, so that they start fast and offline")
    .argument("[names...]")
    .option("--revert", "start them with npx again")
    .addOption(
      new Option("--prune", "clear the versions that no entry names").conflicts(["revert", "agent", "scope"]),
    )
    .action((names: string[], options: Options) => {
      const action = options.prune ? prune : options.revert ? revert : install;
      return action(session, names, options);
    });
  withNotes(
    command,
    "Everyone who uses an installed entry needs mcpctl. Undo does not bring back a pruned version, but " +
      "its next start does.",
  );
  withExamples(command, "mcpctl install", "mcpctl install files --revert", "mcpctl install --prune");
}
