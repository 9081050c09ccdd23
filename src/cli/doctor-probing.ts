import { type Ask, Consent } from "../doctor/consent.ts";
import type { TrialOptions } from "../doctor/trials.ts";
import { describeServer } from "../model/describe.ts";
import type { CommonOptions } from "./options.ts";
import { confirm } from "./prompts.ts";
import type { Session } from "./session.ts";
import { table } from "./table.ts";
import { styled } from "./terminal.ts";

const CLEAR_LINE = "\r\u001b[K";

/** On a terminal, asks before a stranger's server is started and shows progress. --yes is no such answer. */
export function probing({ terminal }: Session, options: CommonOptions & { yes?: boolean }): TrialOptions {
  if (!terminal.isInteractive || options.json) return { consent: new Consent() };
  const ask: Ask = async (name, server) => {
    const settings = Array.from(describeServer(server), ([key, value]) => [`  ${key}`, value]);
    terminal.warn([[styled("bold", name), " is not trusted yet:"], ...(await table(settings))]);
    return confirm(server.transport === "stdio" ? "Run it once, as you?" : "Contact it once?");
  };
  return {
    consent: new Consent(options.yes ? undefined : ask),
    onProgress: (done, total) =>
      terminal.write("stderr", CLEAR_LINE + (done < total ? `Probing servers: ${done} of ${total}` : "")),
  };
}
