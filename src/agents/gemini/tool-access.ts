import { valueAt } from "../../model/json.ts";
import { allowsTool, NO_FILTER, type ToolFilter } from "../../model/server.ts";
import type { EntryContent } from "../entry.ts";
import type { Policy } from "./policy.ts";
import type { ToolRule } from "./policy-files.ts";
import { EVERY_TOOL, isBuiltIn, isShortened, toolHiddenByBareName, toolMeantBy } from "./tool-names.ts";

/** What a policy makes of one server's tools. */
export interface ToolAccess {
  readonly filter: ToolFilter;
  readonly hidingRule?: string;
  /** Why Gemini does not start the server, or offers none of its tools. */
  readonly blocked?: string;
  readonly untranslatable?: string;
  readonly runsUnasked: boolean;
}

interface Ruling {
  readonly hiddenBy?: string;
  readonly untranslatable?: string;
}

/** The rules that reach a server, each with the server's own name for its tool. */
function rulesFor(candidates: readonly ToolRule[], { name }: EntryContent): ToolRule[] {
  return candidates.flatMap((rule) => {
    // A denied built-in tool joins the hidden names, and so takes its namesakes in servers with it.
    const hidesByName =
      rule.hidesByName || (rule.decision === "deny" && !rule.condition && isBuiltIn(rule.tool));
    const tool = toolMeantBy(rule.tool, name) ?? (hidesByName ? toolHiddenByBareName(rule.tool) : undefined);
    return tool === undefined ? [] : [{ ...rule, tool }];
  });
}

/** For EVERY_TOOL, the ruling on the tools that no rule names. */
function rulingOn(tool: string, rules: readonly ToolRule[]): Ruling {
  const matching = rules.filter((rule) => rule.tool === tool || rule.tool === EVERY_TOOL);
  const deciding = matching.find(({ condition }) => !condition);
  const conditional = deciding ? matching.slice(0, matching.indexOf(deciding)) : matching;
  const what = tool === EVERY_TOOL ? "its tools" : `its tool ${tool}`;

  const isDenied = deciding?.decision === "deny";
  const exception = conditional.find(({ decision }) => decision !== (isDenied ? "deny" : "allow"));
  if (exception)
    return { untranslatable: `${exception.origin} decides on ${what} by "${exception.condition}"` };
  if (deciding?.decision === "ask_user")
    return { untranslatable: `${deciding.origin} demands a confirmation for ${what}` };
  return { hiddenBy: isDenied ? deciding.origin : undefined };
}

/** A shortened name does not tell which tool it stands for. */
function shortenedNameProblem(rules: readonly ToolRule[], server: string): string | undefined {
  const found = rules.find(({ tool, decision }) => decision !== "allow" && isShortened(tool, server));
  return found && `${found.origin} restricts one of its tools under a shortened name`;
}

export function toolAccess(policy: Policy, content: EntryContent): ToolAccess {
  const { name } = content;
  const own: ToolFilter = content.server ?? NO_FILTER;
  const candidates = policy.rulesAround(name, String(valueAt(content.raw, ["trust"])) === "true");
  if (candidates.length === 0) {
    const blocked = policy.objectTo(name);
    return { filter: NO_FILTER, blocked, untranslatable: policy.doubt, runsUnasked: false };
  }
  const rules = rulesFor(candidates, content);
  const named = [...new Set(rules.map(({ tool }) => tool))].filter((tool) => tool !== EVERY_TOOL);
  const isHidden = (tool: string): boolean => rulingOn(tool, rules).hiddenBy !== undefined;
  const { hiddenBy: othersHiddenBy } = rulingOn(EVERY_TOOL, rules);
  const filter = othersHiddenBy
    ? { includeTools: named.filter((tool) => !isHidden(tool)), excludeTools: [] }
    : { excludeTools: named.filter(isHidden) };

  // A rule about a tool that the entry itself hides has nothing left to restrict.
  const offered = (own.includeTools ?? [...named, EVERY_TOOL]).filter((tool) => allowsTool(own, tool));
  const hidesAll = filter.includeTools?.length === 0;
  return {
    filter,
    hidingRule: othersHiddenBy ?? named.map((tool) => rulingOn(tool, rules).hiddenBy).find(Boolean),
    blocked: policy.objectTo(name) ?? (hidesAll ? `${othersHiddenBy} hides all its tools` : undefined),
    untranslatable:
      policy.doubt ??
      shortenedNameProblem(candidates, name) ??
      offered.map((tool) => rulingOn(tool, rules).untranslatable).find(Boolean),
    runsUnasked: rules.some(({ decision }) => decision === "allow"),
  };
}
