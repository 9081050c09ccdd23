import { existsSync } from "node:fs";
import type { Host } from "../../model/host.ts";
import type { SyncedScope } from "../../model/server.ts";
import { pathsOf } from "../../system/directories.ts";
import { findProgram } from "../../system/programs.ts";
import type { Agent } from "../agent.ts";
import type { Dialect } from "../dialect.ts";
import { isFolderInUse } from "../presence.ts";
import { DeclaredConfiguration, locationOf } from "./configuration.ts";
import type { Declaration } from "./declaration.ts";
import { declaredDialect } from "./dialect.ts";

/** An agent whose loading, writing, states, switch and launch all follow from its declaration. */
export function defineAgent(declaration: Declaration): Agent {
  const {
    program,
    tables,
    dialect,
    invalidEntryStopsAll,
    connection,
    hooks,
    storedSwitches,
    traces,
    refine = {},
    ...given
  } = declaration;
  const declaredFiles = (host: Host, root: string | undefined): string[] =>
    tables.flatMap((table) => locationOf(table, host, root)?.path ?? []);
  const serverFiles = given.serverFiles ?? declaredFiles;
  const fixedFile = (scope: SyncedScope): string | undefined => {
    const file = tables.findLast((table) => table.scope === scope)?.file;
    return typeof file === "string" ? file : undefined;
  };
  let built: Dialect | undefined;
  const agent: Agent = {
    nameProblem: () => undefined,
    ...given,
    program,
    scopes: (["project", "user"] as const).filter((scope) => tables.some((table) => table.scope === scope)),
    projectFile: fixedFile("project"),
    userFile: given.userFile ?? fixedFile("user"),
    serverFiles,
    hasOwnSwitch: storedSwitches !== undefined,
    // Most commands never ask about an agent that is not selected.
    get dialect() {
      built ??= declaredDialect(declaration);
      return built;
    },
    // An editor is often not on PATH, and has its folder long before it has a file of servers.
    isInstalled: (host) =>
      declaredFiles(host, undefined).some((path) => isFolderInUse(pathsOf(host).dirname(path), traces)) ||
      !!given.serverFiles?.(host, undefined).some((path) => existsSync(path)) ||
      (program !== undefined && findProgram(program, host.env) !== undefined),
    load: (context) =>
      refine.configuration?.(declaration, agent.dialect, context) ??
      new DeclaredConfiguration(declaration, agent.dialect, context),
    async diagnosis() {
      const { declaredDiagnosis } = await import("./diagnosis.ts");
      const declared = declaredDiagnosis(declaration, agent.dialect);
      const own = await refine.diagnosis?.();
      return { diagnosis: own?.refineDiagnosis(declared) ?? declared };
    },
  };
  return agent;
}
