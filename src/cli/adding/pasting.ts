import { UserError } from "../../model/errors.ts";
import { listOf } from "../../model/words.ts";
import { planAdd } from "../../operations/add.ts";
import { isRefused } from "../../operations/addition.ts";
import { planImport } from "../../operations/import.ts";
import { defaultScope } from "../../operations/receivers.ts";
import { fromHere, relocatedAddition } from "../../operations/relocate.ts";
import { type Pasted, parsePasted, readServers } from "../../operations/snippet/index.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut } from "../carry-out.ts";
import type { Session } from "../session.ts";
import { type Added, type AddingOptions, addOptionsOf, withSecretsOffered } from "./additions.ts";
import { filledIn, type ServerFlags } from "./server-flags.ts";

export const PASTE_ORIGIN = "snippet";

interface Pasting {
  /** For the history. */
  readonly command: "add" | "add-json";
  /** An invalid name from the snippet is corrected. One that the user typed is left for them to correct. */
  readonly isNamed: boolean;
  readonly isUnseen?: boolean;
}

export function withFlags(pasted: Pasted, flags: ServerFlags & { readonly description?: string }): Pasted {
  if (isRefused(pasted)) return pasted;
  const server = filledIn(pasted.server, flags);
  return { ...pasted, server, serverFor: () => server, description: flags.description ?? pasted.description };
}

export async function addPasted(
  session: Session,
  options: AddingOptions,
  servers: readonly Pasted[],
  { command, isNamed, isUnseen }: Pasting,
): Promise<Added | undefined> {
  const additions = await withSecretsOffered(session, options, servers);
  const names = listOf(servers.map(({ name }) => name));
  const plan = isNamed ? planAdd : planImport;
  const outcome = await carryOut(session, options, {
    title: `${command} ${names}`,
    plan: (workspace) => plan(workspace, additions, { ...addOptionsOf(options), isUnseen }),
    whenIdle: `Already there: ${names}.`,
  });
  return outcome && { outcome, isUnseen };
}

export function addSnippet(
  session: Session,
  { snippet, name }: { readonly snippet: string; readonly name?: string },
  options: AddingOptions & ServerFlags,
): Promise<Added | undefined> {
  // Node puts this character in place of an argument's, or a terminal's, bytes that are not UTF-8.
  if (snippet.includes("\uFFFD"))
    throw new UserError(
      "encoding",
      "the snippet is not valid UTF-8",
      "Convert it to UTF-8, or copy it anew.",
    );
  const given = readServers(parsePasted(PASTE_ORIGIN, snippet), { name, trust: options.trust });
  const workspace = new Workspace(session.host);
  // A snippet may have been written for the project's root, so only a path that exists here starts here.
  const relocation = { ...fromHere(workspace, defaultScope(addOptionsOf(options))), isTentative: true };
  const servers = given.map((pasted) => relocatedAddition(workspace, withFlags(pasted, options), relocation));
  return addPasted(session, options, servers, { command: "add-json", isNamed: name !== undefined });
}
