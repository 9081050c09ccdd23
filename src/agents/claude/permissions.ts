import { type Path, stringsAt } from "../../model/json.ts";
import { matchesWildcard, type ToolFilter } from "../../model/server.ts";
import type { FileEdit } from "../../transaction/plan.ts";
import type { Approval } from "../approval.ts";
import { type EntryContent, namesIn, type ServerTable } from "../entry.ts";
import { type ReadFile, setItem } from "../files.ts";
import { adoptCopy, writtenDenyRules } from "./copied-rules.ts";
import { ruleSpelling, TITLE, toolsMarked } from "./dialect.ts";
import { ALLOW, ASK, DENY, PermissionRules, type Rule, serverRule, toolRule } from "./permission-rules.ts";

type NamedEntry = Pick<EntryContent, "name" | "table">;

interface RuleFile {
  readonly settings: ReadFile;
  readonly deny: PermissionRules;
  readonly ask: PermissionRules;
  readonly allow: PermissionRules;
}

const SCOPES_RISING: readonly ServerTable["scope"][] = ["user", "project", "local", "managed"];

const hiding = (rules: readonly Rule[]): Rule[] => rules.filter(({ isConditional }) => !isConditional);
const toolsOf = (rules: readonly Rule[]): string[] => hiding(rules).map(({ tool }) => tool);

/** Whether a filter leaves any tool that a rule's `pattern` matches. */
function offersAny({ includeTools, excludeTools }: ToolFilter, pattern: string): boolean {
  const hidden = excludeTools.map(ruleSpelling);
  const listed = includeTools?.map(ruleSpelling).filter((tool) => matchesWildcard(pattern, tool));
  return (listed ?? [pattern]).some((tool) => !hidden.some((exclusion) => matchesWildcard(exclusion, tool)));
}

/** What the permission rules of all settings files say about each server. */
export class Permissions {
  private readonly files: readonly RuleFile[];

  constructor(
    settingsFiles: readonly ReadFile[],
    private readonly tables: readonly ServerTable[],
  ) {
    let names: Set<string> | undefined;
    const knownServers = (): Set<string> => (names ??= new Set(namesIn(tables).map(serverRule)));
    this.files = settingsFiles.map((settings) => {
      const rulesAt = (list: Path): PermissionRules =>
        new PermissionRules(stringsAt(settings.data, list), knownServers);
      const deny = new PermissionRules(writtenDenyRules(settings.data), knownServers);
      return { settings, deny, ask: rulesAt(ASK), allow: rulesAt(ALLOW) };
    });
  }

  /** The file that takes a scope's new rules. */
  settingsOf(table: ServerTable): ReadFile {
    return (this.ownFiles(table)[0] as RuleFile).settings;
  }

  /** The tools that rules of the server's own scope hide by its name. */
  ownExclusions({ name, table }: NamedEntry): string[] {
    return this.ownFiles(table).flatMap(({ deny }) => toolsOf(deny.own(name)));
  }

  /** The tools that all other rules hide. */
  outerExclusions({ name, table }: NamedEntry): string[] {
    const own = this.ownFiles(table);
    return this.filesOver(table).flatMap((file) =>
      toolsOf(own.includes(file) ? file.deny.shared(name) : file.deny.all(name)),
    );
  }

  approvesAll({ name, table }: NamedEntry): boolean {
    return this.ownFiles(table).some(({ allow }) =>
      allow.own(name).some(({ text }) => text === serverRule(name)),
    );
  }

  approvesSome({ name }: NamedEntry): boolean {
    return this.files.some(({ allow }) => allow.all(name).length > 0);
  }

  approvalsFor(name: string): Approval[] {
    return this.files.flatMap(({ settings, allow }) => allow.approvalsFor(name, settings.scope));
  }

  /**
   * A guard that no tool filter can say, from the narrowest scope that has one. A rule that asks holds even
   * over an allow rule and when permissions are bypassed, which no other agent's entry can match.
   */
  untranslatable({ name, table, raw }: EntryContent, filter: ToolFilter): string | undefined {
    const isOffered = (tool: string): boolean => offersAny(filter, tool);
    for (const { settings, deny, ask } of this.filesOver(table).toReversed()) {
      const { file, error, scope } = settings;
      if (error && scope !== "managed")
        return `${file.path} cannot be read, and may turn it off or restrict it`;
      const asking = ask.all(name).find(({ tool }) => isOffered(tool));
      if (asking) return `the rule "${asking.text}" in ${file.path} makes ${TITLE} ask before each call`;
      const conditional = deny.all(name).find(({ tool, isConditional }) => isConditional && isOffered(tool));
      if (conditional)
        return `the rule "${conditional.text}" in ${file.path} denies calls by their arguments`;
    }
    const tool = toolsMarked(raw, "ask").find((marked) => isOffered(ruleSpelling(marked)));
    return tool && `its toolPermissions make ${TITLE} ask before each call of ${tool}`;
  }

  /** The edits after which the server's own rules deny exactly `tools`, and what `stays` keeps. */
  denying(
    { name, table }: NamedEntry,
    tools: readonly string[],
    stays: (rule: string) => boolean = () => false,
  ): FileEdit[] {
    const files = this.ownFiles(table);
    const { settings, deny } = files[0] as RuleFile;
    const wanted = new Set(tools.map(ruleSpelling));
    const present = new Set(toolsOf(deny.own(name)));
    const added = [...wanted]
      .filter((tool) => !present.has(tool))
      .map((tool) => toolRule(name, tool))
      .flatMap((rule) => [setItem(settings.file, DENY, rule, true), ...adoptCopy(settings, rule)]);
    const lifted = files.flatMap((file) =>
      hiding(file.deny.own(name))
        .filter(({ text, tool }) => !wanted.has(ruleSpelling(tool)) && !stays(text))
        .map(({ text }) => setItem(file.settings.file, DENY, text, false)),
    );
    return [
      ...added.map((edit): FileEdit => ({ ...edit, order: "first" })),
      ...lifted.map((edit): FileEdit => ({ ...edit, order: "last" })),
    ];
  }

  /** Adds rules that make Claude ask before each call of these tools. */
  asking({ name, table }: NamedEntry, tools: readonly string[]): FileEdit[] {
    const { file } = this.settingsOf(table);
    return tools.map((tool) => ({ ...setItem(file, ASK, toolRule(name, tool), true), order: "first" }));
  }

  /** Removes the allow rules that name the server, except where a namesake wins over it anyway. */
  withdrawingApproval({ name, table }: NamedEntry): FileEdit[] {
    const isForNamesake = (scope: ServerTable["scope"]): boolean =>
      SCOPES_RISING.indexOf(scope) > SCOPES_RISING.indexOf(table.scope) &&
      this.tables.some((other) => other.scope === scope && Object.hasOwn(other.servers, name));
    return this.files
      .filter(({ settings: { scope } }) => scope !== "managed" && !isForNamesake(scope))
      .flatMap(({ settings, allow }) =>
        allow
          .own(name)
          .map(({ text }): FileEdit => ({ ...setItem(settings.file, ALLOW, text, false), order: "first" })),
      );
  }

  private ownFiles({ scope, writable }: ServerTable): RuleFile[] {
    return writable ? this.files.filter(({ settings }) => settings.scope === scope) : [];
  }

  /** One project's rules say nothing about a user's server in other projects. */
  private filesOver(table: ServerTable): RuleFile[] {
    return this.files.filter(
      ({ settings: { scope } }) => table.scope !== "user" || scope === "user" || scope === "managed",
    );
  }
}
