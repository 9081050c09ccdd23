import { encodeVerified } from "../agents/encode-verified.ts";
import { interpret } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import { programFor } from "../agents/program.ts";
import type { Host } from "../model/host.ts";
import type { Value } from "../model/json.ts";
import { isVariable, joinParts, type Part, parseTemplate, variable } from "../model/template.ts";
import { mapSlots } from "../model/with-value.ts";
import { listOf } from "../model/words.ts";
import { forgottenIn, MARKER } from "../transaction/forgotten.ts";

function referring(part: Part): readonly Part[] {
  if (typeof part === "string") return parseTemplate(part, MARKER, ([, name = ""]) => variable(name));
  // A secret that was a variable's default leaves just the variable.
  return isVariable(part) && forgottenIn(part.fallback).length > 0 ? [variable(part.variable)] : [part];
}

/** An entry from the journal, with a reference in the agent's own dialect for each forgotten secret. */
export function withReferences(host: Host, agentId: string, raw: Value): Value {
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

/** What to say when an undo brings a server back without its secrets. */
export function explainReferences([name, variables]: [string, ReadonlySet<string>]): string {
  const references = listOf(Array.from(variables, (each) => `\${${each}}`));
  const subject = variables.size === 1 ? "a secret" : "secrets";
  return `${name} held ${subject} that mcpctl did not keep, and has ${references} instead. Set ${listOf(variables)} where the agents start, or put the value back by hand.`;
}
