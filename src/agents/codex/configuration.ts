import { type DataObject, isObject, objectAt, sameValue, type Value, valueAt } from "../../model/json.ts";
import type { ToolFilter } from "../../model/server.ts";
import { pathsOf } from "../../system/directories.ts";
import { descentTo } from "../../system/git.ts";
import { readAddOnFile } from "../add-ons.ts";
import type { Configuration, Context, Edits, NewEntry } from "../configuration.ts";
import type { Entry, EntryContent, FileProblem, ServerTable, Status } from "../entry.ts";
import { contentsNamed, FileReader, locate, type ReadFile, setEntry, setValue } from "../files.ts";
import { hookLost, unreadableHooks } from "../hooks.ts";
import { REACH_OF_OFF_SWITCH } from "../kit/guards.ts";
import type { ToolSpelling } from "../matchers.ts";
import { dialect, hasTransport, nameProblem, TITLE } from "./dialect.ts";
import { filterFromLayers, fitOver, mergeLayers } from "./layers.ts";
import { PROJECT_FILE, systemPath, userPath } from "./locations.ts";
import { filterPluginServer, hooksOfPlugins, pluginServers, switchPluginServer } from "./plugins.ts";
import { profileBreakage, profileEntries, profileTables } from "./profiles.ts";
import { entryProblem } from "./requirements.ts";
import { approvesAnyTool, guardsToKeep, waysOffered } from "./tool-access.ts";
import { isTrustedBy, keyToWrite } from "./trust.ts";

const SERVERS = ["mcp_servers"];
const TOOL_SPELLING: ToolSpelling = {
  prefix: "mcp__",
  server: (name) => name.replace(/\W/g, "_"),
  separator: "__",
};

export class CodexConfiguration implements Configuration {
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  readonly user: ReadFile;
  private readonly requirements: ReadFile;
  /** The tables that Codex loads now: all but those of untrusted directories. */
  private readonly loaded: readonly ServerTable[];
  private readProfiles?: readonly ServerTable[];
  private fatal?: { reason: string | undefined };

  constructor(private readonly context: Context) {
    const { host, root, repository, snapshot } = context;
    const reader = new FileReader(snapshot, TITLE);
    const read = (scope: ServerTable["scope"], path: string): ReadFile =>
      reader.read({ scope, file: { path, format: "toml", isPrivate: scope === "user" } });
    const managed = (name: string): ServerTable =>
      reader.table(read("managed", systemPath(host, name)), SERVERS, false);
    this.problems = reader.problems;
    this.user = read("user", userPath(host, "config.toml"));
    this.requirements = read("managed", systemPath(host, "requirements.toml"));

    const projects = descentTo(root, repository).map((directory) => ({
      isTrusted: this.trusts(directory),
      table: reader.table(
        read("project", pathsOf(host).join(directory, PROJECT_FILE)),
        SERVERS,
        directory === root,
      ),
    }));
    this.tables = [
      managed("config.toml"),
      reader.table(this.user, SERVERS, true),
      ...projects.map(({ table }) => table),
      managed("managed_config.toml"),
    ];
    this.loaded = this.tables.filter(
      (table) => projects.find((found) => found.table === table)?.isTrusted ?? true,
    );
  }

  entriesNamed(name: string): Entry[] {
    const contents = contentsNamed(name, this.tables, dialect);
    return contents.map((content) => {
      const layers = this.layersWith(content.table, contents);
      const merged = mergeLayers(layers.map(({ raw }) => raw));
      const whole =
        layers.length > 1 ? dialect.decode(merged) : { server: content.native, problem: content.problem };
      // An entry without a transport only adjusts another layer's, and so means no server by itself.
      const problem = hasTransport(content.raw) ? (content.problem ?? whole.problem) : whole.problem;
      // One project's layers say nothing about a user's server elsewhere.
      const own = layers.filter(
        ({ table }) => table.scope !== "project" || content.table.scope === "project",
      );
      const mergedOwn = mergeLayers(own.map(({ raw }) => raw));
      const judged = {
        ...content,
        problem,
        native: whole.server,
        outerFilter: filterFromLayers(own, content),
        untranslatable: this.untranslatableIn(mergedOwn),
        runsUnasked: approvesAnyTool(merged) || approvesAnyTool(mergedOwn),
      };
      return { ...judged, ...this.statusOf(judged, merged, layers) };
    });
  }

  readonly addOns = {
    entries: (): Entry[] => [
      ...pluginServers(this.context, this.loaded, () => this.fatalReason()),
      ...profileEntries(this.profiles(), this.loaded),
    ],
    setFilter: (entry: Entry, filter: ToolFilter): Edits => filterPluginServer(entry, this.loaded, filter),
    givesWay: ({ name, table }: Entry, own: Pick<NewEntry, "name">): boolean =>
      table.addOn?.kind === "plugin" && name === own.name,
  };

  hasStandingApproval(name: string): boolean {
    return contentsNamed(name, this.tables, dialect).some(({ raw }) => approvesAnyTool(raw));
  }

  guardLostByRenaming(old: string, name: string): string | undefined {
    const layers = this.tables.map(({ file, document }) => ({ file, data: document?.data ?? {} }));
    const beside = layers.map(({ file }) => readAddOnFile(this.context, file.path, "../hooks.json"));
    const files = [...layers, ...beside, this.requirements, ...hooksOfPlugins(this.context, this.loaded)];
    return unreadableHooks(beside) ?? hookLost(this.context, files, { old, name, spelling: TOOL_SPELLING });
  }

  write(entry: NewEntry): Edits {
    const { name, table } = entry;
    const rank = this.tables.indexOf(table);
    const below = contentsNamed(name, this.tables.slice(0, rank), dialect);
    const approval: DataObject = entry.autoApprove ? { default_tools_approval_mode: "approve" } : {};
    const previous = valueAt(table.servers, [name]);
    const guarded = mergeLayers([entry.raw, guardsToKeep(previous, entry.raw), approval]) as DataObject;
    const raw = fitOver(below, guarded, previous);
    if (typeof raw === "string") return { code: "unsupported", reason: raw };
    const merged = mergeLayers([...below.map((lower) => lower.raw), raw]);
    const breakage = this.breakageFrom(entry, raw);
    if (breakage) return { code: "invalid-entry", reason: breakage };
    const forbidden = entryProblem(this.requirements, name, merged);
    return forbidden ? { code: "blocked", reason: forbidden } : [setEntry(entry, raw)];
  }

  erase(entry: Entry): Edits {
    const breakage = !entry.problem && this.breakageFrom(entry, undefined);
    return breakage ? { code: "invalid-entry", reason: breakage } : [setEntry(entry, undefined)];
  }

  breakageIn(next: Configuration, name: string): string | undefined {
    if (this.fatalReason()) return undefined;
    return this.breakageWith(name, (layer) =>
      valueAt(next.tables[this.tables.indexOf(layer)]?.servers, [name]),
    );
  }

  readonly switching = {
    reach: REACH_OF_OFF_SWITCH,
    set: (entry: Entry, enabled: boolean): Edits => {
      const { name, table, raw } = entry;
      if (table.addOn) return switchPluginServer(entry, this.loaded, enabled);
      const below = contentsNamed(name, this.tables.slice(0, this.tables.indexOf(table)), dialect);
      const inherited = valueAt(mergeLayers(below.map((lower) => lower.raw)), ["enabled"]) ?? true;
      if ((valueAt(raw, ["enabled"]) ?? inherited) === enabled) return [];
      if (!table.writable) {
        return {
          code: "unsupported",
          reason: `the switch is in ${table.file.path}, which mcpctl does not write from here`,
        };
      }
      if (!isObject(raw)) return { code: "invalid-entry", reason: "the entry is no table of settings" };
      return [
        setValue(table.file, [...SERVERS, name, "enabled"], enabled && inherited ? undefined : enabled),
      ];
    },
  };

  get trust(): Configuration["trust"] {
    const { host, repository, root = host.cwd } = this.context;
    return {
      alsoEnables:
        "the project's settings, hooks and rules, looser sandbox defaults, and every server added to it later",
      folder: root,
      set: (_names, trusted) => {
        if (this.trusts(root) === trusted) return [];
        const projects = objectAt(this.user.data, ["projects"]);
        const key = keyToWrite(host, projects, root);
        const path = ["projects", key];
        const { [key]: own, ...others } = projects;
        const onlyOwnTrust = Object.keys(objectAt(own, [])).length === 1 && !this.trusts(root, others);
        if (!trusted && onlyOwnTrust) return [setValue(this.user.file, path, undefined)];
        return [setValue(this.user.file, [...path, "trust_level"], trusted ? "trusted" : "untrusted")];
      },
      otherGrants: () =>
        repository && repository.root !== root && this.trusts(repository.root)
          ? [`the rest of ${repository.root} is trusted`]
          : [],
    };
  }

  /** A directory's own entry wins over its repository's. */
  trusts(directory: string, projects = objectAt(this.user.data, ["projects"])): boolean {
    const { host, repository } = this.context;
    const above = repository ? [repository.root, repository.mainCheckout] : [];
    return isTrustedBy(host, projects, [directory, ...above]);
  }

  private profiles(): readonly ServerTable[] {
    this.readProfiles ??= profileTables(this.context);
    return this.readProfiles;
  }

  /** The layers that Codex merges once it loads `table`. */
  private layersWith(table: ServerTable, contents: readonly EntryContent[]): EntryContent[] {
    return contents.filter((layer) => table.scope === "project" || this.loaded.includes(layer.table));
  }

  /** One bad merge stops Codex from starting at all, so it must never be written. */
  private breakageFrom(
    { name, table }: Pick<Entry, "name" | "table">,
    raw: DataObject | undefined,
  ): string | undefined {
    return this.breakageWith(name, (layer) => (layer === table ? raw : valueAt(layer.servers, [name])));
  }

  /** `planned` gives the entry that each of the tables is to have. */
  private breakageWith(name: string, planned: (layer: ServerTable) => Value | undefined): string | undefined {
    const others = this.tables.filter(
      (other) => Object.hasOwn(other.servers, name) && sameValue(other.servers[name], planned(other)),
    );
    const layers = this.tables.map(planned).filter((value) => value !== undefined);
    const problem = others.length > 0 ? dialect.decode(mergeLayers(layers)).problem : undefined;
    if (problem)
      return `with the entry of that name in ${others.at(-1)?.file.path}, Codex would not start: ${problem.message}`;
    return profileBreakage(this.profiles(), this.tables, name, planned);
  }

  /** Why Codex refuses its whole configuration, as it does for a single bad entry. */
  private fatalReason(): string | undefined {
    const find = (): string | undefined => {
      const unreadable = this.loaded.find(({ error }) => error)?.error;
      if (unreadable) return locate(unreadable);
      const merged = objectAt(mergeLayers(this.loaded.map(({ servers }) => servers)), []);
      const bad = Object.entries(merged).find(([, raw]) => dialect.decode(raw).problem);
      return bad && `Codex loads no server while "${bad[0]}" is invalid`;
    };
    this.fatal ??= { reason: find() };
    return this.fatal.reason;
  }

  private untranslatableIn(merged: Value): string | undefined {
    const unreadable = this.problems.find(({ scope }) => scope === "managed");
    if (unreadable) return `${unreadable.file.path} cannot be read, and may restrict it`;
    return waysOffered(merged).every((way) => way === "code_mode")
      ? "omit_tools_from keeps the model from calling its tools directly"
      : undefined;
  }

  private statusOf(
    { name, table, problem, raw }: EntryContent,
    merged: Value,
    layers: readonly EntryContent[],
  ): Status {
    const fault = problem?.message ?? nameProblem(name);
    if (fault) return { state: "invalid", reason: fault };
    const forbidden = entryProblem(this.requirements, name, merged);
    if (forbidden) return { state: "blocked", reason: forbidden };
    if (waysOffered(merged).length === 0)
      return { state: "blocked", reason: "omit_tools_from hides all its tools" };
    if ([merged, raw].some((entry) => valueAt(entry, ["enabled"]) === false))
      return { state: "disabled", reason: "it has enabled = false" };
    if (!this.loaded.includes(table)) return { state: "untrusted", reason: "this project is not trusted" };
    const fatal = this.fatalReason();
    if (fatal) return { state: "unloaded", reason: fatal };
    const top = layers.findLast((layer) => hasTransport(layer.raw))?.table;
    if (top && top !== table && hasTransport(raw)) {
      return { state: "shadowed", reason: `the ${top.scope} entry in ${top.file.path} is merged over it` };
    }
    return { state: "active" };
  }
}
