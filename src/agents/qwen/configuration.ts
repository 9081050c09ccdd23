import { applyEdits } from "../../formats/apply.ts";
import type { Environment } from "../../model/host.ts";
import { compact, hasItem, stringsAt, valueAt } from "../../model/json.ts";
import { narrowed, type ToolFilter } from "../../model/server.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Approval } from "../approval.ts";
import { PermissionMentions } from "../claude/mentions.ts";
import type { Configuration, Context, Edits, Fallback, NewEntry } from "../configuration.ts";
import type { Dialect } from "../dialect.ts";
import type { Entry, EntryContent, FileProblem, ServerTable, Status } from "../entry.ts";
import {
  contentsNamed,
  FileReader,
  interpret,
  jsonFile,
  locate,
  type ReadFile,
  setEntry,
  setItem,
  settingIn,
  setValue,
} from "../files.ts";
import { decidingRule } from "../gemini/trust.ts";
import type { Declaration } from "../kit/declaration.ts";
import { listedMention, type Mention } from "../mention.ts";
import { refuseToHide, shadow, toolsLost } from "../precedence.ts";
import { Approvals, hashOf } from "./approvals.ts";
import { fromClaudeEntry, literalDialect } from "./dialect.ts";
import { guardLost } from "./hooks.ts";
import { PROJECT_FILE, systemPaths, TITLE, userPath, variablesIn } from "./locations.ts";
import { ALLOWED, accessTo, approvalsIn, EXCLUDED, listStatusOf } from "./policy.ts";

const SERVERS = ["mcpServers"];
/** Tells the names that mcpctl has put in mcp.excluded, and may take out again, from the user's own. */
const KEPT_OUT = ["mcp", "excludedByMcpctl"];

export class QwenConfiguration implements Configuration {
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  readonly fallback?: Fallback;
  /** Folder trust is off by default, and then only approvals count. */
  readonly isDistrusted: boolean;
  private readonly reader: FileReader;
  private readonly settings: readonly ReadFile[];
  private readonly user: ReadFile;
  private readonly trustedFolders: ReadFile;
  private readonly approvals: Approvals;
  private filledFrom?: Environment;
  private permissionMentions?: PermissionMentions;

  constructor(
    private readonly declaration: Declaration,
    private readonly dialect: Dialect,
    private readonly context: Context,
  ) {
    const { host, root, snapshot } = context;
    const { join } = pathsOf(host);
    this.reader = new FileReader(snapshot, TITLE);
    this.problems = this.reader.problems;
    const read = (scope: ServerTable["scope"], path: string): ReadFile =>
      this.reader.read({
        scope,
        file: { ...jsonFile(path, scope === "user"), needsBraces: true },
        refuses: ["trailing-comma"],
      });
    const [defaults, system] = systemPaths(host).map((path) => read("managed", path)) as [ReadFile, ReadFile];
    const project = root ? read("project", join(root, PROJECT_FILE)) : undefined;
    this.user = read("user", userPath(host, "settings.json"));
    this.settings = [defaults, this.user, ...(project ? [project] : []), system];
    this.trustedFolders = read("user", userPath(host, "trustedFolders.json"));
    this.approvals = new Approvals(context, this.reader);
    this.fallback = root && project ? this.readFallback(root, project) : undefined;
    this.tables = this.settings.flatMap((file) => [
      ...(file === project && this.fallback ? [this.fallback.table] : []),
      this.reader.table(file, SERVERS, file.scope !== "managed"),
    ]);

    const usesFolderTrust = settingIn([defaults, this.user, system], ["security", "folderTrust", "enabled"]);
    const rules = this.trustedFolders.data;
    const rule = usesFolderTrust === true ? decidingRule(host, rules, root ?? host.cwd) : undefined;
    this.isDistrusted = rule !== undefined && rules[rule] === "DO_NOT_TRUST";
  }

  entriesNamed(name: string): Entry[] {
    const entries = this.contentsNamed(name).map((content) => {
      const access = accessTo(this.settings, name, content.table);
      const runsUnasked = access.runsUnasked || valueAt(content.raw, ["trust"]) === true;
      const rules = this.filterByRules(name, content.table);
      const server = content.server && { ...content.server, ...narrowed(content.server, rules) };
      return { ...content, ...access, server, runsUnasked, ...this.statusOf(content, access) };
    });
    // An entry replaces its namesakes before Qwen asks whether it may start.
    const isRead = ({ table }: Entry): boolean =>
      !this.reader.problemWith(table.file) && !(table.scope === "project" && this.isDistrusted);
    return shadow(entries, isRead);
  }

  /** Only patterns, which would take the launcher. A rule for all tools is a switch. */
  filterByRules(name: string, table: ServerTable): ToolFilter {
    const own = this.settings.filter(({ file }) => file === table.file);
    const denied = accessTo(own, name, table).outerFilter?.excludeTools ?? [];
    return { excludeTools: denied.filter((tool) => tool !== "*" && tool.includes("*")) };
  }

  hasStandingApproval(name: string, table: ServerTable): boolean {
    return !!accessTo(this.settings, name, table).runsUnasked;
  }

  variables(): Environment {
    const { host, root } = this.context;
    this.filledFrom ??= variablesIn(host, this.isDistrusted ? undefined : root);
    return this.filledFrom;
  }

  hasApprovals(): boolean {
    return !this.isDistrusted && this.approvals.forget("approved").length > 0;
  }

  guardLostByRenaming(old: string, name: string): string | undefined {
    return guardLost(this.context, this.settings, old, name);
  }

  approvalsFor(name: string): Approval[] {
    return approvalsIn(this.settings, name);
  }

  mentions(name: string): Mention[] {
    this.permissionMentions ??= new PermissionMentions(this.settings, this.tables);
    const listing = (list: string[]): ReadFile[] =>
      this.settings.filter(({ scope, data }) => scope !== "managed" && hasItem(data, list, name));
    const admissions = listing(ALLOWED).map((settings) =>
      listedMention("admission", settings, ALLOWED, name),
    );
    const switches = listing(EXCLUDED)
      .filter(({ scope }) => scope !== "project" || !this.fallback?.keptOut.includes(name))
      .map((settings) => listedMention("switch", settings, EXCLUDED, name));
    return [
      ...this.permissionMentions.of(name),
      ...admissions,
      ...switches,
      ...this.approvals.mentions(name),
    ];
  }

  write(entry: NewEntry): Edits {
    // Qwen would replace a project's file with an empty one, and the new entry would go with it.
    const broken = this.reader.problemWith(entry.table.file);
    if (broken) return { code: "unreadable-file", reason: locate(broken.error) };
    const extras = compact({ description: entry.description, trust: entry.autoApprove || undefined });
    const { server } = interpret(this.dialect, entry.raw);
    const hiding = refuseToHide(entry, this.tables, this.dialect, (hidden) =>
      toolsLost(hidden.server, server),
    );
    return hiding ?? [setEntry(entry, { ...entry.raw, ...extras })];
  }

  erase(entry: Entry): Edits {
    return [setEntry(entry, undefined)];
  }

  readonly switching = {
    reach: `${TITLE} turns a server on or off by name, in every project and scope.`,
    set: ({ name }: Entry, enabled: boolean): Edits => {
      if (!enabled) return [setItem(this.user.file, EXCLUDED, name, true)];
      const own = this.settings.filter(({ scope }) => scope !== "managed");
      const isKeptOut = this.fallback?.keptOut.includes(name);
      return [
        ...(isKeptOut ? [this.user] : own).map(({ file }) => setItem(file, EXCLUDED, name, false)),
        ...this.approvals.forget("rejected", name),
      ];
    },
  };

  get trust(): Configuration["trust"] {
    const { host, root = host.cwd } = this.context;
    return {
      alsoEnables: this.isDistrusted
        ? "the folder's settings, hooks and .env files"
        : "nothing: no settings or hooks, and no entry that changes later",
      folder: root,
      otherGrants: () => [],
      set: (names, trusted) => {
        if (!trusted) return this.approvals.forget("approved");
        const contents = names.flatMap((name) => this.contentsNamed(name));
        return [
          ...(this.isDistrusted ? [setValue(this.trustedFolders.file, [root], "TRUST_FOLDER")] : []),
          ...contents
            .filter(({ table }) => table.scope === "project")
            .map((content) => this.approvals.approve(content.name, this.hashOf(content))),
        ];
      },
    };
  }

  /** What is wrong with Claude's file is Claude's to report. Qwen passes over it, and reads its own. */
  private readFallback(root: string, { file, data }: ReadFile): Fallback {
    const reader = new FileReader(this.context.snapshot, TITLE);
    const path = pathsOf(this.context.host).join(root, ".mcp.json");
    const read = reader.read({ scope: "project", file: jsonFile(path, false) });
    const keptOut = stringsAt(data, KEPT_OUT).filter((name) => hasItem(data, EXCLUDED, name));
    return {
      table: { ...reader.table(read, SERVERS, false), error: undefined },
      keptOut,
      keepOut: (name, isKeptOut) => {
        const isUsersOwn = hasItem(data, EXCLUDED, name) && !keptOut.includes(name);
        return isUsersOwn ? [] : [EXCLUDED, KEPT_OUT].map((list) => setItem(file, list, name, isKeptOut));
      },
    };
  }

  /** An entry of .mcp.json counts only while the project's settings neither replace it nor keep it out. */
  private contentsNamed(name: string): EntryContent[] {
    const isPassedOver =
      this.fallback?.keptOut.includes(name) ||
      this.tables.some(
        ({ scope, writable, servers }) => scope === "project" && writable && Object.hasOwn(servers, name),
      );
    return this.tables.flatMap((table) => {
      if (table !== this.fallback?.table) return contentsNamed(name, [table], this.dialect);
      const written = valueAt(table.servers, [name]);
      if (written === undefined || isPassedOver) return [];
      const raw = fromClaudeEntry(written);
      return [{ name, table, raw, ...interpret(literalDialect(this.declaration), raw) }];
    });
  }

  private hashOf({ table, raw }: EntryContent): string {
    return hashOf(raw, table === this.fallback?.table ? {} : this.variables());
  }

  /** The settings without mcpctl's own exclusion of this name, which is no wish to have the server off. */
  private settingsThatLetIn(name: string): ReadFile[] {
    const letIn = { kind: "remove-item", path: EXCLUDED, item: name } as const;
    return this.settings.map((read) =>
      read.scope === "project" ? { ...read, data: applyEdits(read.data, [letIn]) } : read,
    );
  }

  private statusOf(content: EntryContent, { outerFilter }: Pick<EntryContent, "outerFilter">): Status {
    const { name, table, problem } = content;
    if (problem) return { state: "invalid", reason: problem.message };
    const isKeptOut = this.fallback?.keptOut.includes(name);
    const listed = listStatusOf(isKeptOut ? this.settingsThatLetIn(name) : this.settings, name);
    if (listed) return listed;
    if (outerFilter?.excludeTools.includes("*"))
      return { state: "blocked", reason: "a permissions.deny rule hides all its tools" };
    if (this.fallback && isKeptOut && table.scope !== "project")
      return { state: "shadowed", reason: `${this.fallback.table.file.path} has a server of this name` };
    const broken = this.reader.problemWith(this.user.file) ?? this.reader.problemWith(table.file);
    if (broken) return { state: "unloaded", reason: locate(broken.error) };
    if (table.scope !== "project") return { state: "active" };
    if (this.isDistrusted) return { state: "untrusted", reason: "this folder is not trusted" };
    const answer = this.approvals.statusOf(name, () => this.hashOf(content));
    if (!isKeptOut || answer.state === "rejected") return answer;
    return { state: "unloaded", reason: "mcp.excluded lists it until the next `mcpctl sync`" };
  }
}
