import { encodeVerified } from "../agents/encode-verified.ts";
import { interpret } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import { programFor } from "../agents/program.ts";
import { groupBy } from "../model/groups.ts";
import type { Host } from "../model/host.ts";
import type { Value } from "../model/json.ts";
import { isVariable, joinParts, type Part, parseTemplate, variable } from "../model/template.ts";
import { mapSlots } from "../model/with-value.ts";
import { listOf } from "../model/words.ts";
import { forgottenIn, MARKER } from "../transaction/forgotten.ts";
import type { RecordedChange } from "../transaction/record.ts";
import { loginsLostByUndo, variablesOfUndo, withoutForgottenLogins } from "./forgotten-logins.ts";

function referring(part: Part): readonly Part[] {
  if (typeof part === "string") return parseTemplate(part, MARKER, ([, name = ""]) => variable(name));
  // A secret that was a variable's default leaves just the variable.
  return isVariable(part) && forgottenIn(part.fallback).length > 0 ? [variable(part.variable)] : [part];
}

/** An entry from the journal, with a reference in the agent's own dialect for each forgotten secret. */
function entryWithReferences(host: Host, agentId: string, raw: Value): Value {
  const agent = AGENTS.find(({ id }) => id === agentId);
  const recorded = agent && interpret(agent.dialect, raw);
  if (!agent || !recorded?.server) return raw;
  const server = mapSlots(recorded.server, ({ value }) => joinParts(value.flatMap(referring)));
  // The entry's scope is not known here, so it is taken to be shared if it can be.
  const scope = agent.scopes.includes("project") ? "project" : "user";
  const program = (): string[] => programFor(host, [agent], scope);
  // An undo writes no rules beside the entry, so the launcher must go on hiding what it hid.
  const needsLauncher = recorded.launcher && agent.dialect.spellExclusion;
  const writer = needsLauncher ? { ...agent, dialect: { ...agent.dialect, canExclude: () => false } } : agent;
  const encoded = encodeVerified(writer, server, { ...recorded, raw }, program);
  return typeof encoded === "string" ? raw : encoded.raw;
}

/**
 * Puts references in place of the markers. The new values get them too, so that an entry which one undo brought
 * back with a reference still matches the older record that the next undo takes back.
 */
export function withReferences(host: Host, change: RecordedChange): RecordedChange {
  const rewrite = (value: Value | undefined): Value | undefined => {
    if (value === undefined || forgottenIn(value).length === 0) return value;
    return entryWithReferences(host, change.agent, value);
  };
  const steps = withoutForgottenLogins(change).steps.map((step) => ({
    ...step,
    before: rewrite(step.before),
    after: rewrite(step.after),
  }));
  return { ...change, steps };
}

function explainReferences(name: string, variables: readonly string[]): string[] {
  if (variables.length === 0) return [];
  const references = listOf(variables.map((each) => `\${${each}}`));
  const subject = variables.length === 1 ? "a secret" : "secrets";
  return [
    `${name} held ${subject} that mcpctl did not keep, and has ${references} instead. Set ${listOf(variables)} where the agents start, or put the value back by hand.`,
  ];
}

/** What to say when an undo brings servers back without their secrets or logins. */
export function explainForgotten(undone: readonly RecordedChange[]): string[] {
  const servers = groupBy(undone, ({ name }) => name);
  return [
    ...servers.flatMap((changes) => explainReferences(changes[0].name, variablesOfUndo(changes))),
    ...loginsLostByUndo(undone).map(
      (login) => `${login} needs a new login there, since mcpctl did not keep its tokens.`,
    ),
  ];
}
