import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import { compact, isObject, sameValue, type Value, valueAt } from "../model/json.ts";
import { forgottenIn } from "../transaction/forgotten.ts";
import type { RecordedChange, Step } from "../transaction/record.ts";
import type { Snapshot } from "../transaction/snapshot.ts";

/*
 * An agent may keep its OAuth login in the entry. No variable can stand for a token there, so an undo keeps
 * the current login, or leaves out one whose secrets the journal has forgotten.
 */

function loginKeyOf({ agent }: RecordedChange): string | undefined {
  return AGENTS.find(({ id }) => id === agent)?.loginKey;
}

/** Whether the step rewrote an entry around its login, which then belongs to both versions. */
function keptLogin({ before, after }: Step, key: string): boolean {
  const login = valueAt(before, [key]);
  return login !== undefined && sameValue(login, valueAt(after, [key]));
}

/** The agent renews its tokens, so a login that the command kept is taken as it is now. */
export function withCurrentLogins(snapshot: Snapshot, change: RecordedChange): RecordedChange {
  const key = loginKeyOf(change);
  if (!key) return change;
  const data = unlessFailing(() => snapshot.read({ path: change.file, format: "json" }))?.data;
  const steps = change.steps.map((step) => {
    const { path, before, after } = step;
    if (!isObject(before) || !isObject(after) || !keptLogin(step, key)) return step;
    const login = { [key]: valueAt(data, [...path, key]) };
    return { ...step, before: compact({ ...before, ...login }), after: compact({ ...after, ...login }) };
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
    if (!key || change.steps.some((step) => keptLogin(step, key))) return false;
    return forgottenBefore(withoutForgottenLogins(change)).length < forgottenBefore(change).length;
  };
  return changes
    .filter(losesLogin)
    .map(({ name, agent }) => `${name} in ${AGENTS.find(({ id }) => id === agent)?.title}`);
}
