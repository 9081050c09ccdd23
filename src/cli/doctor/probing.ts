import { type Ask, Consent } from "../../doctor/consent.ts";
import type { TrialOptions } from "../../doctor/trials.ts";
import { describeServer } from "../../model/describe.ts";
import { MASK } from "../../model/secrets.ts";
import type { WriteOptions } from "../options.ts";
import { styled } from "../output/line.ts";
import { settingLines } from "../output/server-review.ts";
import { confirm } from "../prompts/ask.ts";
import type { Session } from "../session.ts";
import { progressOn } from "./progress.ts";

/** On a terminal, asks before a stranger's server is started and shows progress. --yes is no such answer. */
export function probing(session: Session, options: WriteOptions): TrialOptions {
  const { terminal } = session;
  if (!terminal.isInteractive || options.json) return { consent: new Consent() };
  const ask: Ask = async ({ name, table }, server) => {
    const settings = [...describeServer(server)].filter(
      ([key]) => !/^transport$|TimeoutMs$|Tools$/.test(key),
    );
    // Code can be dressed up to look like a secret.
    const isMasked = settings.some(([, value]) => value.includes(MASK));
    terminal.warn([
      [styled("bold", name), `, in ${session.shorten(table.file.path)}, is not trusted yet:`],
      ...(await settingLines(settings, terminal.columns)),
      ...(isMasked ? [[styled("yellow", `  Read what ${MASK} hides in the file before you agree.`)]] : []),
    ]);
    return confirm(server.transport === "stdio" ? "Run it once, with your rights?" : "Contact it once?");
  };
  return {
    consent: new Consent(options.yes ? undefined : ask),
    progress: progressOn(terminal),
  };
}
