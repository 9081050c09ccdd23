import type { Fault, Rule } from "../../agents/diagnosis.ts";
import type { Entry } from "../../agents/entry.ts";
import { holdsText, lookUp } from "../../agents/environment.ts";
import { isBridge } from "../../bridge/registration.ts";
import { containerVariables } from "../../model/runners/forwarding.ts";
import {
  isLeftToServer,
  labelOf,
  ownVariablesInArguments,
  type Server,
  type Slot,
  slotsOf,
} from "../../model/server.ts";
import {
  formatTemplate,
  isVariable,
  parseTemplate,
  template,
  VARIABLE_NAME,
  type VariableReference,
  variable,
} from "../../model/template.ts";
import { areUncloned } from "../../sync/uncloned-files.ts";
import { pathTo } from "../finding.ts";
import type { View } from "../view.ts";
import { placesBefore, SHELL } from "./paths.ts";
import { replacing } from "./rewrite.ts";

const EXPANDS_REFERENCES = /(?:^|[\\/])mcp-remote(?:@.*)?$/;
const EDITOR_VARIABLE = /^(?:workspace(?:Folder|Root|Path)|userHome|CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT))$/;
/** A `$` in a password is more often followed by anything else. */
const USUAL_NAME = "(?:[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Z]{3,})";
const FOREIGN_REFERENCE = new RegExp(
  `\\$\\{(?:env:)?(${VARIABLE_NAME})(?::?-([^{}$]*))?\\}|(?<![\\w$])\\$(${USUAL_NAME})\\b|(?<!\\w)%(${USUAL_NAME})%|\\$\\{[\\w.:?+ -]+\\}`,
  "g",
);

/** The values that the agent alone is to expand. */
function agentsSlots(server: Server): Slot[] {
  return placesBefore(server, SHELL, EXPANDS_REFERENCES);
}

/** Whether a value is an argument of a program that expands references itself. */
function isExpandedByServer(server: Server, { field, key }: Slot): boolean {
  return !agentsSlots(server).some((slot) => slot.field === field && slot.key === key);
}

/** Whether a match is a word or a path's segment, and not the middle of a password. */
function standsApart({ 0: text, index, input }: RegExpExecArray): boolean {
  return (
    /(?:^|[\s=:/\\])$/.test(input.slice(0, index)) &&
    /^(?:$|[\s:/\\@&])/.test(input.slice(index + text.length))
  );
}

function nests({ fallback }: VariableReference): boolean {
  return !!fallback?.includes("${");
}

function secretHint(name: string): string {
  return `Add the server again with \${secret:${name}} in its place.`;
}

/** A true reference to a variable that the agent never has would keep the server from starting at all. */
function translationHint(unseen: string | undefined): string {
  return unseen
    ? secretHint(unseen)
    : "Add the server again with ${NAME}, which mcpctl translates for each agent.";
}

/** In another agent's table the reference is right as it stands. This agent only lacks its own entry. */
function fallbackAdvice({ name, table }: Entry, view: View): Partial<Fault> | undefined {
  const { agent, configuration, context } = view;
  if (table !== configuration.fallback?.table) return undefined;
  const isUncloned = areUncloned(context, [context.table(agent, "project").file]);
  return {
    hint: [view.stepToOwnEntry(name, table.file), "."],
    fix: undefined,
    ...(isUncloned && { severity: "info" }),
  };
}

function whenUnsetInLauncher(isOwn: boolean): { effect: string; isFatal?: boolean } {
  return isOwn
    ? { effect: "passes the reference on as text" }
    : { effect: "cannot start it: `mcpctl run` needs the value", isFatal: true };
}

function unsetFault(name: string, slot: Slot, entry: Entry, view: View): Fault | undefined {
  const { agent, diagnosis, runtime } = view;
  const { server } = entry;
  const label = labelOf(slot);
  const isOwn = !!server && slot.field === "args" && ownVariablesInArguments(server).includes(name);
  const { effect, isFatal } = entry.launcher
    ? whenUnsetInLauncher(isOwn)
    : (diagnosis.whenUnset?.(slot) ?? {});
  const shared = {
    severity: isFatal || ["command", "cwd", "url"].includes(slot.field) ? "error" : "warning",
    effect: effect && `${agent.title} ${effect}.`,
    path: pathTo(entry, slot),
  } as const;

  const isBare = holdsText(entry.raw, `$${name}`);
  const isUsual = new RegExp(`^${USUAL_NAME}$`).test(name);
  if (isBare && !(isUsual && /(?:^|[\s=:/])\$\{/.test(formatTemplate(slot.value)))) {
    if (runtime.expand(slot, entry.raw)?.includes(`$${name}`)) return undefined;
    // The name is not shown: it may be the end of a password.
    const message = `${label} holds a "$", which starts the name of a variable that is not set.`;
    return { ...shared, message, hint: 'If the "$" is meant as text, put a backslash before it.' };
  }
  if (EDITOR_VARIABLE.test(name)) {
    const message = `${label} refers to ${name}, which the agent does not define here.`;
    return { ...shared, message, hint: "Use a path relative to the project's root, or a full one." };
  }
  const inPlace = `Write the value of env.${name} in its place, unless it is a secret: others can see a command line.`;
  if (isOwn && isExpandedByServer(server, slot)) {
    return {
      ...shared,
      message: `${label} refers to ${name}, which the server is to fill in from its own variables.`,
      hint: entry.agentOnlyReason
        ? inPlace
        : "Start it through `mcpctl run`, which passes the reference on as text.",
      fix: entry.agentOnlyReason ? undefined : { server, dropsNativeForm: true },
    };
  }
  if (
    isOwn ||
    (["command", "cwd"].includes(slot.field) && server?.transport === "stdio" && server.env.has(name))
  ) {
    const message = `${label} refers to ${name}, but an entry's own variables do not fill its references.`;
    return { ...shared, message, hint: inPlace };
  }
  const state = lookUp(runtime.variables, name) === "" ? "empty" : "not set";
  return {
    ...shared,
    message: `${label} needs ${name}, which is ${state}.`,
    effect: `${agent.title} looks in ${runtime.variablesFrom}${effect && state !== "empty" ? `, and ${effect}` : ""}.`,
    hint: agent.launch.variables === "none" ? secretHint(name) : `Export ${name} where the agent starts.`,
  };
}

function* unsetForContainer(name: string, { agent, runtime }: View): Iterable<Fault> {
  if (lookUp(runtime.variables, name)) return;
  yield {
    severity: "warning",
    message: `Its container is to get ${name}, which is not set.`,
    effect: `${agent.title} looks in ${runtime.variablesFrom}.`,
    hint: agent.launch.variables === "none" ? secretHint(name) : `Export ${name} where the agent starts.`,
    variables: [name],
    path: ["args"],
  };
}

export const REFERENCE_RULES: readonly Rule<View>[] = [
  {
    id: "variable-unset",
    severity: "error",
    summary:
      "A variable is in none of the sources that the agent loads. A warning if the server still starts.",
    *server(server, entry, view) {
      // The bridge's entry forwards all that Gemini CLI may use, and needs none of it.
      if (isBridge(server)) return;
      const seen = new Set(containerVariables(server));
      for (const name of seen) yield* unsetForContainer(name, view);
      const ownBecomes = entry.launcher ? undefined : view.agent.dialect.ownVariableBecomes;
      const isFilledFromEntry = (slot: Slot, name: string): boolean =>
        isLeftToServer(server, slot.field, name) &&
        (ownBecomes ? ownBecomes === "its value" : isExpandedByServer(server, slot));
      // A server cannot expand a reference that has not reached it.
      const slots = entry.launcher || ownBecomes === "nothing" ? slotsOf(server) : agentsSlots(server);
      for (const slot of slots) {
        for (const { variable: name, fallback } of slot.value.filter(isVariable)) {
          const value = lookUp(view.runtime.variables, name);
          const skipsDefault = (): boolean =>
            value === "" &&
            !entry.launcher &&
            !view.runtime.expand(slot, entry.raw)?.includes(fallback ?? "");
          if (
            value ||
            seen.has(name) ||
            isFilledFromEntry(slot, name) ||
            (fallback !== undefined && !skipsDefault())
          )
            continue;
          seen.add(name);
          const fault = unsetFault(name, slot, entry, view);
          if (fault) yield { ...fault, variables: [name] };
        }
      }
    },
  },
  {
    id: "reference-literal",
    severity: "error",
    summary: "Reference syntax that this agent does not expand. A warning if the server still starts.",
    *server(server, entry, view) {
      const { agent, runtime } = view;
      // In a launcher entry, such text is there on purpose. So is text that the entry has escaped.
      if (entry.launcher) return;
      for (const slot of agentsSlots(server)) {
        const shared = {
          severity: ["command", "cwd", "url"].includes(slot.field) ? "error" : "warning",
          path: pathTo(entry, slot),
        } as const;
        if (slot.value.filter(isVariable).some(nests) && runtime.expand(slot, entry.raw)?.includes("}")) {
          const message = `${labelOf(slot)} has a reference inside a default.`;
          yield { ...shared, message, effect: `${agent.title} misreads it.`, hint: "Use one reference." };
          continue;
        }
        const found: string[] = [];
        const variables: string[] = [];
        let isTranslatable = true;
        let unseen: string | undefined;
        const translate = (match: RegExpExecArray): string | VariableReference => {
          const [text, braced, fallback, bare, windows] = match;
          const name = braced ?? bare ?? windows;
          const isMeant =
            text.startsWith("${") || standsApart(match) || lookUp(runtime.variables, name ?? "");
          const isAgents = runtime.ownVariables?.has(text) || agent.dialect.ownReference?.test(text);
          if (!isMeant || isAgents || !holdsText(entry.raw, text)) return text;
          found.push(fallback === undefined ? text : `\${${name}…}`);
          if (name) variables.push(name);
          const isNeeded = name && fallback === undefined && !lookUp(runtime.variables, name);
          if (isNeeded && agent.launch.variables === "none") unseen ??= name;
          isTranslatable &&= !!name && !EDITOR_VARIABLE.test(name);
          return name ? variable(name, fallback) : text;
        };
        const parts = slot.value.flatMap((part) =>
          typeof part === "string" ? parseTemplate(part, FOREIGN_REFERENCE, translate) : [part],
        );
        if (found.length === 0) continue;
        yield {
          ...shared,
          message: `${labelOf(slot)} holds ${found[0]}, which is no reference in ${agent.title}.`,
          effect: "The server does not get the value.",
          variables,
          hint: isTranslatable
            ? translationHint(unseen)
            : "Write the value itself, or refer to an environment variable.",
          fix: isTranslatable && !unseen ? replacing(entry, slot, template(...parts)) : undefined,
          ...(isTranslatable && fallbackAdvice(entry, view)),
        };
      }
    },
  },
];
