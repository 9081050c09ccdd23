import { type DataObject, isObject, stringsAt, type Value, valueAt } from "../../model/json.ts";
import type { ToolFilter } from "../../model/server.ts";
import { listOf } from "../../model/words.ts";
import { pathsOf } from "../../system/directories.ts";
import { descentTo } from "../../system/git.ts";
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
import { contentsNamed, exists, FileReader, interpret, jsonFile, locate, setEntry } from "../files.ts";
import type { Declaration } from "../kit/declaration.ts";
import { guardLost, offSwitchesIn } from "../kit/guards.ts";
import { declaredHookLost } from "../kit/hooks.ts";
import type { Mention } from "../mention.ts";
import { refuseToHide, shadow, toolsLost } from "../precedence.ts";
import { Consent } from "./consent.ts";
import { BUILT_IN_SERVER } from "./hooks.ts";
import { OWN_FILE, SHARED_FILE, TITLE, userPath } from "./locations.ts";
import { withheldFrom } from "./withheld.ts";

const SERVERS = ["mcpServers"];

/** A second list of exclusions, which Copilot obeys in the user's file only. */
function disabledTools({ scope }: ServerTable, raw: Value | undefined): ToolFilter {
  return { excludeTools: scope === "user" ? stringsAt(raw, ["disabledTools"]) : [] };
}

export class CopilotConfiguration implements Configuration {
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  readonly consent: Consent;
  private readonly reader: FileReader;
  /** Each .github/mcp.json, by the .mcp.json that hides it as soon as that exists. */
  private readonly ownTables = new Map<ServerTable, ServerTable>();

  constructor(
    private readonly declaration: Declaration,
    private readonly dialect: Dialect,
    private readonly context: Context,
  ) {
    const { host, root, repository, snapshot } = context;
    this.reader = new FileReader(snapshot, TITLE);
    this.problems = this.reader.problems;
    this.consent = new Consent(context, this.reader);
    const user = this.reader.read({ scope: "user", file: jsonFile(userPath(host, "mcp-config.json"), true) });
    this.tables = [
      this.reader.table(user, SERVERS, true),
      ...descentTo(root, repository).flatMap((directory) => this.tablesIn(directory)),
    ];
  }

  entriesNamed(name: string): Entry[] {
    const contents = contentsNamed(name, this.tables, this.dialect);
    const entries = contents.map((content) => ({
      ...content,
      ...this.statusOf(content, contents),
      outerFilter: disabledTools(content.table, content.raw),
      hidingRule: `"disabledTools" in ${content.table.file.path}`,
      runsUnasked: this.consent.approvesSome(name),
    }));
    return shadow(entries, ({ state, table }) => state === "disabled" && !this.unreadStatusOf(table));
  }

  hasStandingApproval(name: string): boolean {
    return this.consent.approvesSome(name);
  }

  write(entry: NewEntry): Edits {
    const { table } = entry;
    const raw = this.withGuardsKept(entry);
    const toBeHidden = Object.keys((!exists(table) && this.ownTables.get(table)?.servers) || {});
    // A sync takes those servers along.
    if (entry.isUsersOwn && toBeHidden.length > 0) {
      const reason = `a new ${SHARED_FILE} would hide ${listOf(toBeHidden)} in ${OWN_FILE} from ${TITLE}; run \`mcpctl sync\` first`;
      return { code: "shared-table", reason };
    }
    const { server } = interpret(this.dialect, raw);
    const withheld = server && withheldFrom(server);
    // A refusal would keep the server from the table's other readers too.
    if (withheld && !entry.isShared) return { code: "unsupported", reason: withheld };
    const lostFrom = (hidden: EntryContent): string | undefined =>
      guardLost(this.declaration.dialect, this.dialect, hidden.raw, raw) ??
      toolsLost(disabledTools(hidden.table, hidden.raw), server);
    return refuseToHide(entry, this.tables, this.dialect, lostFrom) ?? [setEntry(entry, raw)];
  }

  erase(entry: Entry): Edits {
    return [setEntry(entry, undefined)];
  }

  mentions(name: string): Mention[] {
    return this.consent.mentions(name);
  }

  guardLostByRenaming(old: string, name: string): string | undefined {
    const others = [BUILT_IN_SERVER, ...namesIn(this.tables)].filter((other) => other !== name);
    return declaredHookLost(this.declaration, this.context, { old, name, others });
  }

  get switching(): Configuration["switching"] {
    return this.consent.switching;
  }

  get trust(): Configuration["trust"] {
    return this.consent.trust;
  }

  /** A server that replaces another is no less restricted. */
  private withGuardsKept({ name, table, raw }: NewEntry): DataObject {
    const previous = valueAt(table.servers, [name]);
    const disabled = [previous, raw].flatMap((each) => disabledTools(table, each).excludeTools);
    return {
      ...raw,
      ...offSwitchesIn(this.declaration.dialect, previous),
      ...(disabled.length > 0 && { disabledTools: [...new Set(disabled)] }),
    };
  }

  /** The one that Copilot reads comes last. */
  private tablesIn(directory: string): ServerTable[] {
    const shared = this.projectTable(directory, SHARED_FILE);
    const own = this.projectTable(directory, OWN_FILE);
    if (!exists(own)) return shared.writable || exists(shared) ? [shared] : [];
    this.ownTables.set(shared, own);
    return exists(shared) ? [own, shared] : [shared, own];
  }

  private projectTable(directory: string, name: string): ServerTable {
    const file = jsonFile(pathsOf(this.context.host).join(directory, name), false);
    const read = this.reader.read({ scope: "project", file, refuses: ["bom", "comment", "trailing-comma"] });
    // In a project's file, "mcpServers" may be left out.
    const isBare =
      read.data.mcpServers === undefined &&
      Object.values(read.data).some((entry) => isObject(entry) && (entry.command ?? entry.url));
    return this.reader.table(read, isBare ? [] : SERVERS, directory === this.context.root);
  }

  private statusOf(content: EntryContent, namesakes: readonly EntryContent[]): Status {
    const { table, problem } = content;
    if (problem) return { state: "invalid", reason: problem.message };
    const hiding = this.tableHiding(table);
    if (hiding && namesakes.some((other) => other.table === hiding))
      return { state: "shadowed", reason: `the entry in ${hiding.file.path} wins` };
    return this.consent.offStatusOf(content) ?? this.unreadStatusOf(table) ?? { state: "active" };
  }

  /** Why Copilot passes over a whole table. */
  private unreadStatusOf(table: ServerTable): Status | undefined {
    const hiding = this.tableHiding(table);
    if (hiding) return { state: "unloaded", reason: `${hiding.file.path} hides all of ${table.file.path}` };
    const broken = this.reader.problemWith(table.file);
    if (broken) return { state: "unloaded", reason: locate(broken.error) };
    const isUntrusted = table.scope === "project" && !this.consent.isTrusted;
    return isUntrusted ? { state: "untrusted", reason: "this folder is not trusted" } : undefined;
  }

  private tableHiding(table: ServerTable): ServerTable | undefined {
    return [...this.ownTables].find(([shared, own]) => own === table && exists(shared))?.[0];
  }
}
