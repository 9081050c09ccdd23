import { stripVTControlCharacters } from "node:util";
import { UserError } from "../../model/errors.ts";
import { maskSecrets } from "../../model/secrets.ts";
import { QuotaError } from "../backend.ts";
import type { Exit } from "./child.ts";

const MAX_DETAIL_CHARACTERS = 300;

/** What Gemini CLI prints when it would have the user sign in. */
export const SIGN_IN_PROMPT = "Please visit the following URL to authorize";

const INELIGIBLE = /IneligibleTier|(?:no longer supported|not eligible) for Gemini Code Assist/i;
const SIGNED_OUT =
  /API.key (?:not valid|is missing|expired)|API_KEY_INVALID|UNAUTHENTICATED|invalid_grant|load the default credentials/i;
const OUT_OF_QUOTA = /quota|exhausted|rate limit|too many requests|\b429\b/i;
const UNKNOWN_MODEL = /ModelNotFound|\bmodels?\b.{0,200}not found|entity was not found/i;

/** JSON-RPC and HTTP codes from ACP, and exit codes, which do not overlap. */
const CODES = { signedOut: [-32000, 401, 41], outOfQuota: [429, 173], noSandbox: 44, badSettings: 52 };

export const NO_ANSWER = new UserError(
  "Gemini gave no answer; a safety filter may have blocked it",
  "Rephrase the message, or try another model.",
);

export const TOO_LONG = new UserError(
  "the conversation and its files no longer fit the model's context",
  "Attach less, or start afresh with gemini_reset or another session name.",
);

/** Only a new Gemini CLI reads the sign-in again. */
export class SignInError extends UserError {}

function brief(output: string): string {
  // The API's errors come as JSON, of which only the message is meant for people.
  const [, message = output] = /"message": ?"((?:[^"\\]|\\.){1,1000})"/.exec(output) ?? [];
  const lines = stripVTControlCharacters(message).split("\n");
  const text = lines.filter((line) => !/^\s+at /.test(line)).join(" ");
  return maskSecrets(text.replace(/\s+/g, " ").trim()).slice(0, MAX_DETAIL_CHARACTERS);
}

function recognise(code: number | null, output: string): UserError | undefined {
  if (INELIGIBLE.test(output)) {
    return new SignInError(
      "Google does not let this account use Gemini CLI (IneligibleTierError); personal logins (free, AI Pro, Ultra) have reportedly been refused since June 2026",
      "Set GEMINI_API_KEY and choose the API key under /auth in `gemini`, or use a Code Assist licence.",
    );
  }
  if (CODES.signedOut.includes(code ?? 0) || SIGNED_OUT.test(output)) return signedOut(brief(output));
  if (code === CODES.noSandbox) {
    return new UserError(
      `Gemini CLI's sandbox is not available, so nothing was run: ${brief(output)}`,
      "Install and start Docker or Podman, or call again without sandbox.",
    );
  }
  if (code === CODES.badSettings) {
    return new UserError(`Gemini CLI refuses its settings: ${brief(output)}`, "`mcpctl doctor` shows where.");
  }
  if (/^Unknown arguments?:/m.test(output)) {
    return new UserError("this Gemini CLI is too old", "Run `npm install -g @google/gemini-cli@latest`.");
  }
  return undefined;
}

export function signedOut(detail: string): UserError {
  return new SignInError(
    `Gemini CLI is not signed in: ${detail}`,
    "Run `gemini` in a terminal and sign in, or put a valid GEMINI_API_KEY in ~/.gemini/.env.",
  );
}

/** Explains an error that Gemini CLI reported for a request. */
export function explainFailure(code: number | null, output: string, model: string): UserError {
  const known = recognise(code, output);
  if (known) return known;
  if (CODES.outOfQuota.includes(code ?? 0) || OUT_OF_QUOTA.test(output)) return new QuotaError(brief(output));
  if (code === 404 || UNKNOWN_MODEL.test(output)) {
    return new UserError(
      `Gemini does not know the model "${model || "auto"}"`,
      'Use "pro", "flash" or a full model name, or leave it empty.',
    );
  }
  return new UserError(
    `Gemini failed: ${brief(output)}`,
    "Try again, and check that `gemini` works in a terminal.",
  );
}

/** Gemini CLI ended for no reason that would stop another one from working. */
export class CrashError extends UserError {}

export function explainExit({ code, stderr }: Exit): UserError {
  const summary = `Gemini CLI stopped unexpectedly${code === null ? "" : ` with exit code ${code}`}`;
  return (
    recognise(code, stderr) ??
    new CrashError(
      [summary, brief(stderr)].filter(Boolean).join(": "),
      "Try again, and check that `gemini` works in a terminal.",
    )
  );
}
