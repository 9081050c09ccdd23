import type { Scope, ToolFilter } from "./server.ts";

/** The import that gives other agents the entries which work in the agent `from` only. */
export interface Conversion {
  readonly step: "convert";
  readonly names: readonly string[];
  readonly from: string;
  readonly agents: readonly string[];
  readonly scope: Scope;
}

/** A next step that takes one of mcpctl's options. It is data, since only the command line knows the options. */
export type Advice =
  | { readonly step: "name-agent" }
  | { readonly step: "convert-in-place" }
  | { readonly step: "select-for-user"; readonly agents: readonly string[] }
  | { readonly step: "leave-agent-out" }
  | { readonly step: "use-agent"; readonly agent: string }
  | { readonly step: "use-scope" | "move-from"; readonly scopes: readonly Scope[] }
  | { readonly step: "choose-agent-or-scope" }
  | { readonly step: "replace" | "add-by-force" }
  | { readonly step: "allow-secrets" }
  | { readonly step: "give-json" }
  | {
      readonly step: "store-variable";
      readonly variable: string;
      readonly name: string;
      readonly scope: Scope;
    }
  | { readonly step: "allow-widening" }
  | { readonly step: "allow-launcher" }
  | { readonly step: "keep-approval" }
  | { readonly step: "approve-all" }
  | { readonly step: "prefer-agent" }
  | { readonly step: "prune-or-restore" }
  | { readonly step: "settle-deletion" }
  | { readonly step: "resolve-merge" | "resolve-repeat" }
  | { readonly step: "sync-from"; readonly agent: string }
  | { readonly step: "import-from"; readonly agents: readonly string[] }
  | { readonly step: "use-file"; readonly path: string }
  | { readonly step: "import-server"; readonly name: string; readonly path: string; readonly agent: string }
  | Conversion
  | {
      readonly step: "restore-filter";
      readonly name: string;
      readonly scope: Scope;
      readonly filter: ToolFilter;
    }
  | { readonly step: "sync-widening"; readonly scope: Scope }
  | {
      readonly step: "pin" | "remove";
      readonly name: string;
      readonly agents: readonly string[];
      readonly scope: Scope;
    }
  | { readonly step: "disable"; readonly name: string; readonly agent: string; readonly scope: Scope }
  | { readonly step: "rename"; readonly name: string; readonly to: string; readonly scope: Scope }
  | { readonly step: "move-alone"; readonly agent: string }
  | {
      readonly step: "add-anew" | "move-to-project" | "reset-filter" | "pick-tools" | "exclude-tool";
      readonly name: string;
    }
  | { readonly step: "add-as-url" | "add-as-sse" | "add-with-directory" }
  | { readonly step: "fix-callback-port" | "other-callback-port" | "give-client" }
  | { readonly step: "doctor-fix" };

/** Words for the user. The parts of a list follow one another. */
export type Message = string | Advice | readonly Message[];

/** Puts a message into words. Without `wordAdvice`, as in a server's log, advice on options is left out. */
export function textOf(message: Message, wordAdvice: (advice: Advice) => string = () => ""): string {
  if (typeof message === "string") return message;
  if ("step" in message) return wordAdvice(message);
  const parts = message.map((part) => textOf(part, wordAdvice));
  // Punctuation follows its word without a space.
  return parts.reduce(
    (text, part) => (!text || /^(?:[.,;]|$)/.test(part) ? text + part : `${text} ${part}`),
    "",
  );
}
