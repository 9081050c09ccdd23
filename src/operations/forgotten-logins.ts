import { existsSync } from "node:fs";
import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import { compact, isObject, sameValue, type Value, valueAt } from "../model/json.ts";
import { forgottenIn } from "../transaction/forgotten.ts";
import type { RecordedChange, Step } from "../transaction/record.ts";
import type { Snapshot } from "../transaction/snapshot.ts";
import type { Workspace } from "../workspace/workspace.ts";

/*
 * An agent may keep its OAuth login in the entry. No variable can stand for a token there, so an undo keeps
 * the current login, or leaves out one whose secrets the journal has forgotten.
 */

/** Whether any entry has a login in it. An agent that has no file is not loaded. */
export function holdsLogins(workspace: Workspace): boolean {
  return AGENTS.some((agent) => {
    const { loginKey, serverFiles } = agent;
    if (!loginKey || serverFiles?.(workspace.host, workspace.root).some(existsSync) === false) return false;
    const entries = workspace.configuration(agent).tables.flatMap(({ servers }) => Object.values(servers));
    return entries.some((raw) => valueAt(raw, [loginKey]) !== undefined);
  });
}

function loginKeyOf({ agent }: RecordedChange): string | undefined {
  return AGENTS.find(({ id }) => id === agent)?.loginKey;
}

/** The steps of all the changes that were made in the same file as this one. */
function stepsBeside({ file }: RecordedChange, changes: readonly RecordedChange[]): Step[] {
  return changes.filter((change) => change.file === file).flatMap(({ steps }) => steps);
}

/** Whether one step wrote the login that another, or the same, had found. It then belongs to both versions. */
function keptLogin({ before }: Step, { after }: Step, key: string): boolean {
  const login = valueAt(before, [key]);
  return login !== undefined && sameValue(login, valueAt(after, [key]));
}

function withLogin(entry: Value | undefined, key: string, login?: Value): Value | undefined {
  return isObject(entry) ? compact({ ...entry, [key]: login }) : entry;
}

/** The entries that went under one name and came under another. Of several equal ones, nothing tells which is which. */
function renamesAmong(steps: readonly Step[], key: string): { from: Step; to: Step }[] {
  const removals = steps.filter(({ before, after }) => isObject(before) && after === undefined);
  const additions = steps.filter(({ before }) => before === undefined);
  const pairs = removals.flatMap((from) =>
    additions
      .filter((to) => keptLogin(from, to, key) || sameValue(from.before, to.after))
      .map((to) => ({ from, to })),
  );
  return pairs.filter((pair) =>
    pairs.every((other) => other === pair || (other.from !== pair.from && other.to !== pair.to)),
  );
}

/**
 * The agent logs in, renews its tokens and notes failures there, none of which is an edit of the entry. So the
 * login is taken as it is now. It stays if the entry keeps its address, and otherwise goes.
 */
export function withCurrentLogins(
  snapshot: Snapshot,
  change: RecordedChange,
  changes: readonly RecordedChange[],
): RecordedChange {
  const agent = AGENTS.find(({ id }) => id === change.agent);
  const key = agent?.loginKey;
  if (!key) return change;
  const data = unlessFailing(() => snapshot.read({ path: change.file, format: "json" }))?.data;
  const addressOf = (entry: Value | undefined): string | undefined =>
    isObject(entry) ? agent.dialect.loginAddress?.(entry) : undefined;
  // An entry that has since changed in more than its login may have logged in at another address.
  const isAsWritten = ({ path, after }: Step): boolean =>
    sameValue(withLogin(after, key), withLogin(valueAt(data, path), key));
  const renames = renamesAmong(stepsBeside(change, changes), key).filter(({ to }) => isAsWritten(to));
  const withCurrent = (entry: Value | undefined, { path }: Step): Value | undefined =>
    withLogin(entry, key, valueAt(data, [...path, key]));
  const steps = change.steps.map((step) => {
    if (step.path.at(-1) !== change.name) return step;
    const { before, after } = step;
    const successor = renames.find(({ from }) => from === step)?.to ?? step;
    const keepsLogin = successor.after !== undefined && addressOf(before) === addressOf(successor.after);
    return {
      ...step,
      before: keepsLogin ? withCurrent(before, successor) : before,
      after: withCurrent(after, step),
    };
  });
  return { ...change, steps };
}

/** The change without the logins that have lost a secret. */
export function withoutForgottenLogins(change: RecordedChange): RecordedChange {
  const key = loginKeyOf(change);
  if (!key) return change;
  const withoutLogin = ({ path }: Step, value: Value | undefined): Value | undefined => {
    const isLogin = path.at(-2) === change.name && path.at(-1) === key;
    if (isLogin) return forgottenIn(value).length > 0 ? undefined : value;
    const isEntry = path.at(-1) === change.name && isObject(value);
    return isEntry && forgottenIn(value[key]).length > 0 ? compact({ ...value, [key]: undefined }) : value;
  };
  const steps = change.steps.map((step) => ({
    ...step,
    before: withoutLogin(step, step.before),
    after: withoutLogin(step, step.after),
  }));
  return { ...change, steps };
}

function forgottenBefore({ steps }: RecordedChange): string[] {
  return steps.flatMap(({ before }) => forgottenIn(before));
}

/** The variables that an undo of these changes writes in place of secrets. */
export function variablesOfUndo(changes: readonly RecordedChange[]): string[] {
  return [...new Set(changes.map(withoutForgottenLogins).flatMap(forgottenBefore))];
}

/** The logins that an undo of these changes leaves out, each as "tracker in Cline". */
export function loginsLostByUndo(changes: readonly RecordedChange[]): string[] {
  const losesLogin = (change: RecordedChange): boolean => {
    const key = loginKeyOf(change);
    if (!key) return false;
    const all = stepsBeside(change, changes);
    if (change.steps.some((step) => all.some((other) => keptLogin(step, other, key)))) return false;
    return forgottenBefore(withoutForgottenLogins(change)).length < forgottenBefore(change).length;
  };
  return changes
    .filter(losesLogin)
    .map(({ name, agent }) => `${name} in ${AGENTS.find(({ id }) => id === agent)?.title}`);
}
