import type { Position, UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { loadConfig } from "./config.ts";
import { findGemini, GEMINI_MISSING } from "./gemini/program.ts";
import { locate } from "./locations.ts";

export interface BridgeProblem {
  readonly kind: "gemini-missing" | "config-invalid";
  readonly message: string;
  readonly hint: string;
  readonly position?: Position;
}

function problem(kind: BridgeProblem["kind"], { message, hint = "", position }: UserError): BridgeProblem {
  return { kind, message, hint, position };
}

/** What a connection to the bridge would not reveal until the first call. Starts nothing. */
export function checkBridge(host: Host): BridgeProblem[] {
  return [
    ...(findGemini(host) ? [] : [problem("gemini-missing", GEMINI_MISSING)]),
    ...loadConfig(locate(host).workspace).problems.map((error) => problem("config-invalid", error)),
  ];
}
