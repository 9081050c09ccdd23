import type { Environment } from "../../model/host.ts";
import { type DataObject, objectAt, valueAt } from "../../model/json.ts";
import { narrowed, type ToolFilter } from "../../model/server.ts";
import { targetKey } from "../add-ons.ts";
import type { Approval } from "../approval.ts";
import type { Configuration, Context, Edits, NewEntry } from "../configuration.ts";
import type { Dialect } from "../dialect.ts";
import {
  type Entry,
  type EntryContent,
  type FileProblem,
  namesIn,
  type ServerTable,
  type Status,
} from "../entry.ts";
import { contentsNamed, FileReader, interpret, locate, type ReadFile, setEntry, setItem } from "../files.ts";
import type { Mention } from "../mention.ts";
import { refuseToHide, shadow, toolsLost } from "../precedence.ts";
import { Consent } from "./consent.ts";
import { copilotFilter, isSkippedForTools, withCopilotFilter } from "./copilot-filter.ts";
import { dialect, nameProblem, ruleSpelling, TITLE, toolsMarked } from "./dialect.ts";
import { guardLost } from "./guards.ts";
import { hasOwnRepository, projectKey, stateFile } from "./locations.ts";
import { mentionsInLists, PermissionMentions } from "./mentions.ts";
import { dialectWithoutRules } from "./own-filter.ts";
import { ALLOW, serverRule } from "./permission-rules.ts";
import { Permissions } from "./permissions.ts";
import { pluginServers } from "./plugins.ts";
import { Policy } from "./policy.ts";
import { RuleRecord } from "./rule-record.ts";
import { readSettings, variablesOf, withdraw } from "./settings.ts";
import { exclusiveTable, readTables, STRICT_JSON } from "./tables.ts";

function askingAbout(raw: DataObject, tools: readonly string[]): DataObject {
  const permissions = objectAt(raw, ["toolPermissions"]);
  const marks = tools.filter((tool) => permissions[tool] !== "blocked").map((tool) => [tool, "ask"]);
  return marks.length > 0
    ? { ...raw, toolPermissions: { ...permissions, ...Object.fromEntries(marks) } }
    : raw;
}

export class ClaudeConfiguration implements Configuration {
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  readonly settings: readonly ReadFile[];
  readonly state: ReadFile;
  readonly isTrusted: boolean;
  private readonly reader: FileReader;
  private readonly permissions: Permissions;
  private readonly policy: Policy;
  private readonly consent: Consent;
  private permissionMentions?: PermissionMentions;

  constructor(private readonly context: Context) {
    this.reader = new FileReader(context.snapshot, TITLE);
    this.problems = this.reader.problems;
    this.state = this.reader.read({ scope: "user", file: stateFile(context.host), refuses: STRICT_JSON });
    this.settings = readSettings(context, this.reader);
    this.tables = readTables(context, this.reader, this.state, this.settings);
    this.consent = new Consent(context, this.reader, this.state, this.settings, this.tables);
    this.isTrusted = this.consent.isTrusted;
    this.permissions = new Permissions(this.settings, this.tables);
    let variables: Environment | undefined;
    this.policy = new Policy(
      this.settings,
      () => (variables ??= variablesOf(context.host, this.settings, this.isTrusted)),
    );
  }

  entriesNamed(name: string): Entry[] {
    const contents = contentsNamed(name, this.tables, dialect).map((found) => this.withRules(found));
    return shadow(contents.map((content) => ({ ...content, ...this.statusOf(content) })));
  }

  readonly addOns = {
    entries: (): Entry[] => {
      const servers = pluginServers(this.context, this.settings, this.isTrusted);
      const started = servers.length > 0 ? this.activeByTarget() : undefined;
      return servers.map(({ content, held, needsApproval }) => {
        const { table, native } = content;
        const ruled = { ...this.withRules({ ...content, table: this.ownTable(table) }), table };
        const status = held ?? this.statusOf(ruled, needsApproval);
        const twin = status.state === "active" && native && started?.get(targetKey(native));
        if (!twin) return { ...ruled, ...status };
        const reason = `${twin.name} in ${twin.table.file.path} is the same server`;
        return { ...ruled, state: "shadowed", reason };
      });
    },
    setFilter: ({ name, table }: Entry, { includeTools, excludeTools }: ToolFilter): Edits => {
      if (includeTools)
        return { code: "unsupported", reason: `${TITLE} has no allow-list for a plugin; exclude the others` };
      const ruled = { name, table: this.ownTable(table) };
      const problem = this.reader.problemWith(this.permissions.settingsOf(ruled.table).file);
      if (problem) return { code: "unreadable-file", reason: locate(problem.error) };
      return this.permissions.denying(ruled, excludeTools);
    },
    givesWay: ({ native }: Entry, own: Pick<NewEntry, "native">): boolean =>
      !!native && targetKey(native) === targetKey(own.native),
  };

  hasStandingApproval(name: string, table: ServerTable): boolean {
    return this.permissions.approvesSome({ name, table });
  }

  standingFilter(name: string, table: ServerTable): ToolFilter {
    const [content] = contentsNamed(name, [table], dialect);
    return { excludeTools: content?.server ? [] : this.permissions.ownExclusions({ name, table }) };
  }

  guardLostByRenaming(old: string, name: string): string | undefined {
    return guardLost(this.context, this.settings, this.isTrusted, old, name);
  }

  approvalsFor(name: string): Approval[] {
    return this.permissions.approvalsFor(name);
  }

  mentions(name: string): Mention[] {
    this.permissionMentions ??= new PermissionMentions(this.settings, this.tables);
    return [...this.permissionMentions.of(name), ...mentionsInLists(name, this, projectKey(this.context))];
  }

  dialectFor({ scope }: ServerTable): Dialect | undefined {
    return scope === "project" && !hasOwnRepository(this.context) ? dialectWithoutRules() : undefined;
  }

  write(entry: NewEntry): Edits {
    const { name, table, native, raw } = entry;
    const decoded = interpret(dialect, raw);
    const policy = this.policyOn({ name, table, ...decoded });
    if (policy) return { code: "blocked", reason: policy };

    const { permissions } = this;
    const { file } = permissions.settingsOf(table);
    const filter = narrowed(native, decoded.server);
    const inEntry = decoded.server?.excludeTools ?? [];
    const inRules = permissions.ownExclusions(entry);
    const denied = filter.excludeTools.filter((tool) => !inEntry.includes(tool) || inRules.includes(tool));
    // What the old entry asked about stays so. Only a remote entry can say that; any other needs rules.
    const previous = valueAt(table.servers, [name]);
    const asked = toolsMarked(previous, "ask");
    const isRemote = native.transport !== "stdio";
    const askedByRule = isRemote ? [] : asked;
    const problem = this.reader.problemWith(file);
    if (problem && (denied.length > 0 || askedByRule.length > 0 || entry.autoApprove)) {
      return {
        code: "unreadable-file",
        reason: `its permission rules would have no effect: ${locate(problem.error)}`,
      };
    }
    // Deny rules go by name, so they hold for the new entry too. A filter in the hidden entry does not.
    const inEffect = narrowed(filter, { excludeTools: permissions.outerExclusions(entry) });
    const hiding = refuseToHide(entry, this.tables, dialect, ({ server }) => toolsLost(server, inEffect));
    if (hiding) return hiding;
    return [
      ...permissions.denying(entry, [...denied, ...this.standingFilter(name, table).excludeTools]),
      ...permissions.asking(entry, askedByRule),
      setEntry(entry, withCopilotFilter(isRemote ? askingAbout(raw, asked) : raw, previous, filter)),
      ...(entry.withdrawsApproval ? permissions.withdrawingApproval(entry) : []),
      ...(entry.autoApprove ? [setItem(file, ALLOW, serverRule(name), true)] : []),
    ];
  }

  erase(entry: Entry): Edits {
    const { name, table } = entry;
    if (this.sharesRules(entry)) return [setEntry(entry, undefined)];
    // A rule in the user's settings also guards servers of this name in every other project.
    const stays = (rule: string): boolean =>
      table.scope === "user" && !new RuleRecord(this.context).has(name, rule);
    return [
      setEntry(entry, undefined),
      ...this.permissions.denying(entry, [], stays),
      ...this.settings
        .filter(({ scope }) => scope === table.scope)
        .flatMap((settings) => withdraw(settings, ALLOW, serverRule(name))),
    ];
  }

  get switching(): Configuration["switching"] {
    return this.consent.switching;
  }

  get trust(): Configuration["trust"] {
    return this.consent.trust;
  }

  /** The table whose scope holds the rules for a plugin's servers. */
  private ownTable({ scope }: ServerTable): ServerTable {
    const [user] = this.tables as [ServerTable];
    return this.tables.find((table) => table.writable && table.scope === scope) ?? user;
  }

  /** Claude leaves out a plugin's server when one of these has its command or URL. */
  private activeByTarget(): Map<string, Entry> {
    const active = namesIn(this.tables)
      .flatMap((name) => this.entriesNamed(name))
      .filter(({ state }) => state === "active");
    return new Map(active.flatMap((entry) => (entry.native ? [[targetKey(entry.native), entry]] : [])));
  }

  /** Rules go by name, so a namesake in another scope needs them too, as `a_b` needs those of `a.b`. */
  private sharesRules({ name, table }: Entry): boolean {
    const rule = serverRule(name);
    const isTwin = (other: string): boolean =>
      other.length === name.length && other !== name && serverRule(other) === rule;
    return this.tables.some(
      (other) =>
        (other !== table && Object.hasOwn(other.servers, name)) ||
        (this.permissions.ownExclusions({ name, table }).length > 0 &&
          Object.keys(other.servers).some(isTwin)),
    );
  }

  private withRules(content: EntryContent): EntryContent {
    const { server, raw } = content;
    if (!server) return content;
    const { permissions } = this;
    const listed = copilotFilter(raw);
    const own = permissions.ownExclusions(content);
    const outer = permissions.outerExclusions(content);
    const applied = narrowed(server, { excludeTools: own });
    const hidden = [...applied.excludeTools, ...outer].map(ruleSpelling);
    // Copilot's list has a tool's true name, and a rule only Claude's spelling of it.
    const respelled = new Set(listed.excludeTools.map(ruleSpelling));
    const meant = narrowed(narrowed(server, listed), {
      excludeTools: own.filter((tool) => !respelled.has(tool)),
    });
    const filterIsIgnored =
      meant.includeTools?.length !== applied.includeTools?.length ||
      [...respelled].some((tool) => !hidden.includes(tool));
    return {
      ...content,
      server: { ...server, ...meant },
      outerFilter: { excludeTools: outer },
      filterIsIgnored,
      obeyedFilter: filterIsIgnored ? applied : undefined,
      autoApprove: permissions.approvesAll(content),
      runsUnasked: permissions.approvesSome(content),
      untranslatable: permissions.untranslatable(content, narrowed(meant, { excludeTools: outer })),
    };
  }

  private policyOn(content: Omit<EntryContent, "raw">): string | undefined {
    const exclusive = exclusiveTable(this.tables);
    if (exclusive && exclusive !== content.table) return `${exclusive.file.path} allows only its own servers`;
    return this.policy.objectTo(content);
  }

  private statusOf(content: EntryContent, needsApproval = content.table.scope === "project"): Status {
    const { name, table, raw, server, native, problem, outerFilter } = content;
    if (!server || !native) return { state: "invalid", reason: problem?.message };
    const reserved = nameProblem(name);
    if (reserved) return { state: "invalid", reason: reserved };
    const policy = this.policyOn(content);
    if (policy) return { state: "blocked", reason: policy };
    if ([...server.excludeTools, ...(outerFilter?.excludeTools ?? [])].includes("*")) {
      return { state: "blocked", reason: "a permissions.deny rule hides all its tools" };
    }
    const refusal = this.consent.refusalOf(content);
    if (refusal) return refusal;
    const broken = this.reader.problemWith(this.state.file) ?? this.reader.problemWith(table.file);
    if (broken) return { state: "unloaded", reason: locate(broken.error) };
    if (isSkippedForTools(raw, native))
      return { state: "unloaded", reason: `${TITLE} skips a remote entry with names under "tools"` };
    if (needsApproval && !this.consent.isApproved(name))
      return { state: "pending", reason: "it waits for your approval" };
    return { state: "active" };
  }
}
