import { checkServerCount } from "../formats/limits.ts";
import type { Document } from "../formats/types.ts";
import { groupBy } from "../model/groups.ts";
import { checkExport } from "../operations/export/document.ts";
import { planRestore } from "../operations/export/restore.ts";
import { pickByName } from "../operations/snippet/index.ts";
import type { Outcome } from "../planning/outcome.ts";
import { type AddingOptions, addOptionsOf } from "./adding/additions.ts";
import { carryOut, mayAsk } from "./carry-out.ts";
import { changeLines } from "./output/changes.ts";
import { type Line, styled } from "./output/line.ts";
import { reviewLines, settingsToReview } from "./output/server-review.ts";
import type { Session } from "./session.ts";

/** The files that change, and last, beside the question, what each server would run. */
async function review(session: Session, { changes }: Outcome): Promise<Line[]> {
  const written = changes.flatMap(({ name, after }) => (after ? [{ name, server: after }] : []));
  const distinct = groupBy(written, ({ name, server }) => JSON.stringify([name, settingsToReview(server)]));
  const servers = distinct.map(async ([{ name, server }]) => [
    [styled("bold", name)],
    ...(await reviewLines(server, session.terminal.columns)),
  ]);
  return [...(await changeLines(session, changes)), [], ...(await Promise.all(servers)).flat(), []];
}

/** `import --from` of what `export` has printed. */
export async function restore(
  session: Session,
  { file, data }: Document,
  names: readonly string[],
  options: AddingOptions & { readonly from: string },
): Promise<void> {
  if (Array.isArray(data.servers)) checkServerCount(file, data.servers.length);
  const document = checkExport(file, data);
  for (const name of names) pickByName(document.servers, name);
  const { scope = document.scope } = options;
  // The file alone must not decide that its servers start in every project.
  const needsConsent = scope === "user" && !options.scope;
  const asks = mayAsk(session, options) && names.length === 0;
  await carryOut(session, options, {
    title: `import --from ${options.from}`,
    question: needsConsent || asks ? `Import this into ${scope} scope?` : undefined,
    review: (outcome) => review(session, outcome),
    plan: (workspace) =>
      planRestore(workspace, document, {
        ...addOptionsOf(options),
        scope,
        trust: options.trust,
        names: names.length > 0 ? names : undefined,
        isUnseen: names.length === 0 && !asks,
      }),
    whenIdle: "Nothing new to import.",
  });
}
