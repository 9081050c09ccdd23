import { dirname } from "node:path";
import { UserError } from "../../model/errors.ts";
import type { Host } from "../../model/host.ts";
import { findInstalled } from "../../system/programs.ts";

export const GEMINI_MISSING = new UserError(
  "cannot-start",
  "Gemini CLI is not on PATH",
  "Install it with `npm install -g @google/gemini-cli`, run `gemini` once to sign in, and restart the agent.",
);

/** An editor that the desktop started may lack the folder of Node, where npm installs programs. */
export function findGemini({ env, program }: Host): string | undefined {
  return findInstalled("gemini", env) ?? findInstalled("gemini", { ...env, PATH: dirname(program.node) });
}
