import { matchesWildcard, type Scope } from "../model/server.ts";
import type { ServerTable } from "./entry.ts";

/** A rule that lets tools of one server run unasked, whether it names the server or a pattern matches it. */
export interface Approval {
  /** Whom its file serves. */
  readonly scope: ServerTable["scope"];
  /** `*` stands for any text. */
  readonly tool: string;
  /** Set if it holds only for calls with certain arguments. */
  readonly condition?: string;
  /** A pattern that the agent may pass over. It may approve its tools, but vouches only for the same pattern. */
  readonly doubtfulPattern?: string;
}

/** Whether `wider` lets all run that `approval` does, wherever that holds for a server of this `scope`. */
export function covers(wider: Approval, approval: Approval, scope: Scope): boolean {
  const reachesAsFar =
    [approval.scope, scope, "managed"].includes(wider.scope) || [approval.scope, scope].includes("local");
  const isReliable =
    wider.doubtfulPattern === undefined || wider.doubtfulPattern === approval.doubtfulPattern;
  return (
    reachesAsFar &&
    isReliable &&
    matchesWildcard(wider.tool, approval.tool) &&
    (wider.condition === undefined || wider.condition === approval.condition)
  );
}
