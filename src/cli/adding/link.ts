import { UserError } from "../../model/errors.ts";
import { MASK } from "../../model/secrets.ts";
import { isRefused } from "../../operations/addition.ts";
import { readLink } from "../../operations/snippet/link.ts";
import { declined, mayAsk } from "../carry-out.ts";
import { styled } from "../output/line.ts";
import { reviewLines, settingsToReview } from "../output/server-review.ts";
import { confirm } from "../prompts/ask.ts";
import type { Session } from "../session.ts";
import type { Added, AddingOptions } from "./additions.ts";
import { addPasted, withFlags } from "./pasting.ts";
import type { ServerFlags } from "./server-flags.ts";

/** Shows what a stranger's link would run, and adds it after a yes. */
export async function addLink(
  session: Session,
  { link, name }: { readonly link: string; readonly name?: string },
  options: AddingOptions & ServerFlags,
): Promise<Added | undefined> {
  const { terminal } = session;
  const given = readLink(link, { name, trust: options.trust });
  const servers = given.map((pasted) => withFlags(pasted, options));
  const offered = servers.flatMap((pasted) => (isRefused(pasted) ? [] : pasted));
  for (const pasted of offered)
    terminal.warn([
      ["The link holds ", styled("bold", pasted.name), ":"],
      ...(await reviewLines(pasted.server, terminal.columns)),
    ]);
  // Code can be dressed up to look like a secret, and then a yes is not one to all that would run.
  const isMasked = given
    .flatMap((pasted) => (isRefused(pasted) ? [] : settingsToReview(pasted.server)))
    .some(([, text]) => text.includes(MASK));
  const caution = `${MASK} hides what looks like a secret. Read it in the file before an agent starts the server.`;
  terminal.warn([...(isMasked ? terminal.prose([styled("yellow", caution)], "stderr") : []), []]);

  const asks = offered.length > 0 && !options.yes && !options.dryRun;
  if (asks && !mayAsk(session, options))
    throw new UserError(
      "needs-confirmation",
      "a server from a link needs your confirmation",
      "Read what it would run, then pass --yes.",
    );
  if (asks && !(await confirm("Add it, and let it be started?"))) return declined(session);
  const isNamed = name !== undefined;
  return addPasted(session, options, servers, { command: "add", isNamed, isUnseen: !asks || isMasked });
}
