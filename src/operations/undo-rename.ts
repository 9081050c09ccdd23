import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { UserError, unlessFailing } from "../model/errors.ts";
import { isObject, sameValue } from "../model/json.ts";
import type { Scope } from "../model/server.ts";
import { Draft } from "../planning/draft.ts";
import { follow } from "../planning/follow.ts";
import { followRename, lossOf } from "../planning/followings.ts";
import type { Change } from "../transaction/plan.ts";
import type { RecordedChange, Step } from "../transaction/record.ts";
import { readingOf } from "../workspace/loose-readers.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { refuseForRulesElsewhere } from "./rules-elsewhere.ts";

/*
 * The journal knows only what a rename wrote. Switches and rules that were set later go by the new name, and must
 * hold for the old one when it returns.
 */

/** A server that the undo takes from its `present` name back to its `former` one. */
interface Reversal {
  readonly scope: Scope;
  readonly present: string;
  readonly former: string;
}

/** A rename, by the command or by a sync, took an entry out of a file and wrote the same under another name. */
function reversalsIn(changes: readonly RecordedChange[]): Reversal[] {
  const entriesOf = (action: string): (RecordedChange & { step: Step })[] =>
    changes
      .filter((change) => change.action === action)
      .flatMap((change) =>
        change.steps.filter(({ path }) => path.at(-1) === change.name).map((step) => ({ ...change, step })),
      );
  const added = entriesOf("add");
  const reversals = entriesOf("remove").flatMap(({ scope, name: former, step: { file, before } }) =>
    added
      .filter(({ name, step }) => name !== former && step.file === file)
      .filter(({ step }) => isObject(before) && sameValue(before, step.after))
      .map(({ name: present }) => ({ scope, present, former })),
  );
  return [...new Map(reversals.map((each) => [JSON.stringify(each), each])).values()];
}

/** Gives the former name what still holds back the present one once the journal's edits are made. */
function carryBack(draft: Draft, now: Workspace, { scope, present, former }: Reversal): void {
  const entries = AGENTS.flatMap((agent) => {
    const entry = readingOf(now, { agent, scope, name: present });
    const hasMoved = (): boolean =>
      !draft.workspace.entry(agent, scope, present) && !!draft.workspace.entry(agent, scope, former);
    return entry?.table.writable && hasMoved() ? [entry] : [];
  });
  for (const entry of entries) {
    for (const following of followRename(draft.workspace, entry, former)) {
      follow(draft, following);
      draft.advance();
    }
  }
}

/** What the agent would do under the former name, and does not do now. Completes "it would …". */
function wideningIn(now: Workspace, after: Workspace, agent: Agent, reversal: Reversal): string | undefined {
  const { scope, present, former } = reversal;
  const was = readingOf(now, { agent, scope, name: present });
  const is = readingOf(after, { agent, scope, name: former });
  if (!is || readingOf(now, { agent, scope, name: former })) return undefined;
  if (
    now.selection.isPinnedAway(scope, present, agent.id) &&
    after.selection.of(scope, former).includes(agent)
  )
    return "no longer be left out by its pin";
  if (!was || isOff(is)) return undefined;
  const loss = lossOf(was, is);
  if (loss) return loss;
  const guard =
    now.configuration(agent).guardLostByRenaming?.(present, former, after.configuration(agent)) ??
    refuseForRulesElsewhere(now, after, was, former)?.reason;
  return guard && `lose a guard (${guard})`;
}

/**
 * The further changes that keep a renamed server as restricted as it is `now`, when the `undoing` takes back the
 * `recorded` changes. Throws if there are none that do.
 */
export function keepLaterRestrictions(
  now: Workspace,
  recorded: readonly RecordedChange[],
  undoing: readonly Change[],
): Pick<Draft, "changes" | "notes"> {
  const reversals = reversalsIn(recorded);
  const draft = new Draft(now.after(reversals.length > 0 ? undoing.flatMap(({ edits }) => edits) : []));
  for (const reversal of reversals) carryBack(draft, now, reversal);
  for (const reversal of reversals) {
    const { scope, present, former } = reversal;
    for (const agent of AGENTS) {
      const widening = unlessFailing(() => wideningIn(now, draft.workspace, agent, reversal));
      if (!widening) continue;
      throw new UserError(
        "changed-meanwhile",
        `nothing was undone, because as ${former} in ${agent.title}, ${present} would ${widening}`,
        [
          "Undo the later change first, or keep it with",
          { step: "rename", name: present, to: former, scope },
          ".",
        ],
      );
    }
  }
  return draft;
}
