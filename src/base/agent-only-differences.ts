import { ANY_FOLDER } from "../agents/project-folder.ts";
import { isBridge } from "../bridge/registration.ts";
import { differingFields, type Field, isLaunchField, toFields } from "../model/fields.ts";
import { type Value, valueAt } from "../model/json.ts";
import { matchesWildcard, type Server } from "../model/server.ts";
import { formatTemplate, plainText, type Template } from "../model/template.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/*
 * Whether an entry that works in one agent only is the others' server, but for a setting of its own.
 */

/** What an agent fills in itself, as `${input:key}` and `{file:path}`. mcpctl reads it as text. */
const AGENTS_OWN_REFERENCE = /\$\{|\{(?:file|env):/;

function isFilledIn(value: unknown): boolean {
  return AGENTS_OWN_REFERENCE.test(JSON.stringify(value));
}

function isLogin(field: string): boolean {
  return field.startsWith("oauth.") || field === "sharedLogin" || field === "headers.authorization";
}

/** Whether what the others take from a variable may come from the entry's own file or helper. */
function mayComeOtherwise(field: string, { value }: Field, raw: Value): boolean {
  const source = (field.startsWith("env.") && "envFile") || (field.startsWith("headers.") && "headersHelper");
  if (!source || valueAt(raw, [source]) === undefined) return false;
  const [_name, template] = value as [string, Template];
  return plainText(template) === undefined;
}

/** A variable with the project's folder may be the others' relative or full path, provided that the rest is the same. */
function isAnotherPath(field: string, mine: Field, theirs: Field | undefined): boolean {
  if (!field.startsWith("env.")) return false;
  const pathIn = ({ value }: Field): string =>
    formatTemplate((value as [string, Template])[1]).replaceAll("\\", "/");
  const parts = pathIn(mine).split(ANY_FOLDER);
  if (parts.length === 1 || parts.some(isFilledIn)) return false;
  const spellings = theirs ? [pathIn(theirs), `./${pathIn(theirs)}`] : [];
  return !spellings.some((path) => matchesWildcard(parts.join("*"), path));
}

function mayMeanSameArguments(own: readonly Template[], others: readonly Template[]): boolean {
  const mayMeanSame = (arg: Template, index: number): boolean =>
    isFilledIn(arg) || JSON.stringify(arg) === JSON.stringify(others[index]);
  return own.length === others.length && own.every(mayMeanSame);
}

/** The fields in which such an entry is not the `merged` server, as far as anybody but its agent can tell. */
export function differencesFrom({ server, raw }: AgentEntry, merged: Server): string[] {
  // The bridge's entry for a desktop agent holds values where the others hold references.
  if (!server || (isBridge(server) && isBridge(merged))) return [];
  const [own, others] = [toFields(server), toFields(merged)];
  return differingFields(own, others).filter((field) => {
    if (!isLaunchField(field) || isLogin(field)) return false;
    const [mine, theirs] = [own.get(field), others.get(field)];
    if (!mine) return !mayComeOtherwise(field, theirs as Field, raw);
    if (field === "args" && theirs)
      return !mayMeanSameArguments(mine.value as Template[], theirs.value as Template[]);
    return !isFilledIn(mine.value) || isAnotherPath(field, mine, theirs);
  });
}
