import { remembered } from "../../model/groups.ts";
import { type DataObject, sameValue, type Value, valueAt } from "../../model/json.ts";
import type { Refusal } from "../../model/refusal.ts";
import { NO_FILTER, narrowed, type ToolFilter, toolsUncovered } from "../../model/server.ts";
import { listOf } from "../../model/words.ts";
import { pathsOf } from "../../system/directories.ts";
import type { FileEdit } from "../../transaction/plan.ts";
import type { Configuration, Context, Edits, NewEntry, Veto } from "../configuration.ts";
import type { Dialect } from "../dialect.ts";
import { isEquivalent } from "../encode-verified.ts";
import {
  type Entry,
  type EntryContent,
  type FileProblem,
  isOff,
  type ServerTable,
  type Status,
} from "../entry.ts";
import { contentsNamed, FileReader, interpret, locate, setEntry } from "../files.ts";
import { guardLost, offSwitchesIn, REACH_OF_OFF_SWITCH, TURNED_OFF } from "../kit/guards.ts";
import type { Mention } from "../mention.ts";
import { inNestedSpelling } from "./dialect.ts";
import {
  type IgnoredFile,
  isNested,
  type Layer,
  managedLayers,
  readLayers,
  withLayersAbove,
} from "./layers.ts";
import { mentionsIn, modeWidened } from "./mentions.ts";
import { areMerged, inheritedKeys, isStub } from "./merging.ts";
import { pluginLost } from "./plugins.ts";
import { Escapes, refuseStrayFile } from "./substitutions.ts";
import { Switches } from "./switches.ts";
import { appliedFilter, rulesOf, rulesOffer, type ToolAccess, toolAccess } from "./tool-rules.ts";
import type { Variant } from "./variant.ts";
import { vetoIn } from "./veto.ts";

/**
 * Whose rules count: those of one scope's files, of all files, or of those that hold on the whole machine. A copy
 * obeys each way to stack "all" files, while "here" is the one stack that each version loads.
 */
type Reach = ServerTable["scope"] | "all" | "machine" | "here";

/** The files of OpenCode or Kilo. */
export class LayeredConfiguration implements Configuration {
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  readonly layers: readonly Layer[];
  readonly ignored: readonly IgnoredFile[];
  readonly switching: Configuration["switching"];
  readonly veto: Veto | undefined;
  private readonly switches: Switches;
  private readonly rules = new Map<string, ReturnType<typeof rulesOf>>();
  private readonly obstacles = new Map<ServerTable, string | undefined>();
  private readonly escapes: Escapes;
  private outer?: ReturnType<LayeredConfiguration["outerLayers"]>;

  constructor(
    readonly variant: Variant,
    private readonly dialect: Dialect,
    private readonly context: Context,
  ) {
    const { title } = variant;
    const reader = new FileReader(context.snapshot, title);
    const { layers, tables, ignored, switches } = readLayers(context, reader, variant);
    this.layers = layers;
    this.tables = tables;
    this.ignored = ignored;
    this.switches = new Switches(switches, tables, variant.dialect);
    this.problems = reader.problems;
    this.escapes = new Escapes(layers);
    this.veto = this.readVeto();
    this.switching = {
      reach: REACH_OF_OFF_SWITCH,
      set: (entry, enabled) => this.switches.set(entry, enabled, this.contentsNamed(entry.name)),
    };
  }

  entriesNamed(name: string): Entry[] {
    const contents = this.contentsNamed(name);
    if (contents.length === 0) return [];
    const inEffect = this.access(name, "all");
    const orders = this.ordersFor("here");
    const hasRules = orders.some((rules) => rules.length > 0);
    return contents.map((content) => {
      const { server, table } = content;
      const standing = this.standingFilter(name, table);
      // One project's rules must not reach the copies of a user's server.
      const outer = table.scope === "user" ? this.access(name, "machine") : inEffect;
      const { denyingFiles = [] } = outer;
      return {
        ...content,
        ...this.statusOf(content, contents, inEffect),
        server: server && { ...server, ...narrowed(server, standing) },
        applied: server && hasRules ? appliedFilter(orders, name, server, standing) : undefined,
        isRepeated: contents.some((other) => this.isCopy(other, table, [content.raw])),
        outerFilter: outer.filter,
        hidingRule: `a rule under "tools" or "permission" in ${listOf(denyingFiles)}`,
        untranslatable: outer.untranslatable,
        runsUnasked: inEffect.runsUnasked,
      };
    });
  }

  standingFilter(name: string, { scope }: ServerTable): ToolFilter {
    return this.access(name, scope).filter;
  }

  /** Anybody's other files can overrule a rule, so only an entry that has gone without the launcher so far relies on one. */
  filterByRules(name: string, table: ServerTable): ToolFilter {
    return Object.hasOwn(table.servers, name) ? this.standingFilter(name, table) : NO_FILTER;
  }

  hasStandingApproval(name: string): boolean {
    return !!this.access(name, "all").runsUnasked;
  }

  mentions(name: string): Mention[] {
    const isOffAs = (other: string): boolean => this.entriesNamed(other).some(isOff);
    return [...mentionsIn(this.layers, name, this.tables), ...this.switches.mentions(name, isOffAs)];
  }

  guardLostByRenaming(old: string, name: string, { layers }: LayeredConfiguration): string | undefined {
    const { hasTwoVersions, files } = this.variant;
    return (
      modeWidened({ layers: this.layers, name: old }, { layers, name }, hasTwoVersions) ??
      pluginLost(this.context, files, old, name)
    );
  }

  write(entry: NewEntry): Edits {
    const { name, table } = entry;
    const previous = valueAt(table.servers, [name]);
    const spelled = isNested(table) ? inNestedSpelling(entry.raw, previous) : entry.raw;
    const raw = { ...spelled, ...offSwitchesIn(this.variant.dialect, previous) };
    const namesakes = this.contentsNamed(name).filter((other) => other.table !== table && other.server);
    // When Kilo comes to share OpenCode's file, its own copy goes, or it would have the server twice.
    const replaced = namesakes.filter((other) => this.isCopy(other, table, [raw, previous]));
    const refusal =
      refuseStrayFile(table, raw) ??
      this.escapes.refuseToLose(raw, previous) ??
      namesakes
        .filter((other) => !replaced.includes(other))
        .map((other) => this.refuseToMerge(other, table, raw, previous))
        .find(Boolean);
    return refusal ?? [setEntry(entry, raw), ...replaced.map((other) => setEntry(other, undefined))];
  }

  erase(entry: Entry): Edits {
    // Without the shared entry, its switches would pass for entries.
    const isShared = entry.table.scope === "project" && entry.table.isSecondary;
    const spent = isShared ? this.switches.named(entry.name) : [];
    return [
      setEntry(entry, undefined),
      ...spent.map((own): FileEdit => ({ ...setEntry(own, undefined), order: "last" })),
    ];
  }

  private readVeto(): Veto | undefined {
    const { host, root } = this.context;
    const { vetoFile } = this.variant;
    if (!vetoFile || !root) return undefined;
    const path = pathsOf(host).join(root, vetoFile);
    const table = this.tables.find(({ file }) => file.path === path);
    // A file that the agent drops switches nothing off.
    if (table && this.obstacleTo(table)) return undefined;
    return vetoIn(path, table, this.layers, this.switches);
  }

  private contentsNamed(name: string): EntryContent[] {
    return contentsNamed(name, this.tables, this.dialect).map((content) => {
      const { raw, table } = content;
      if (isStub(raw)) return { name, table, raw, agentOnlyReason: "it only switches another file's entry" };
      const problem = this.variant.objectToEntry?.(raw, table);
      if (problem) return { name, table, raw, problem, native: content.native };
      const isEscaped = this.escapes.areIn(raw);
      return isEscaped ? { ...content, agentOnlyReason: "it holds an escaped {env:…} or {file:…}" } : content;
    });
  }

  private access(name: string, reach: Reach): ToolAccess {
    return toolAccess(this.ordersFor(reach), name);
  }

  private ordersFor(reach: Reach): ReturnType<typeof rulesOf> {
    return remembered(this.rules, reach, () =>
      reach === "here"
        ? this.ordersHere()
        : this.stacksFor(reach).flatMap((layers) => rulesOf(layers, this.variant.hasTwoVersions)),
    );
  }

  private ordersHere(): ReturnType<typeof rulesOf> {
    const { variant, layers } = this;
    const { managed, wider } = this.outerLayers();
    const orders = rulesOf([...layers, ...managed], variant.hasTwoVersions);
    // Only version 2 looks above the git root.
    return wider ? [...orders.slice(0, 1), ...rulesOf([...wider, ...managed], true).slice(1)] : orders;
  }

  private outerLayers(): { managed: Layer[]; wider?: Layer[] } {
    const { context, variant, layers } = this;
    this.outer ??= {
      managed: managedLayers(context, variant),
      wider: withLayersAbove(context, variant, layers),
    };
    return this.outer;
  }

  /** Each stack of layers that a version of the agent may merge. */
  private stacksFor(reach: Reach): (readonly Layer[])[] {
    const inScope = (scope: Reach): Layer[] => this.layers.filter((layer) => layer.scope === scope);
    // What an organisation sets, or lies above the repository, is no part of a scope's own rules.
    if (reach !== "all" && reach !== "machine") return [inScope(reach)];
    const own = reach === "all" ? this.layers : inScope("user");
    const stacks = [own];
    const { managed, wider } = this.outerLayers();
    if (wider && reach === "all") stacks.push(wider);
    if (managed.length > 0) stacks.push([...own, ...managed]);
    return stacks;
  }

  private statusOf(content: EntryContent, all: readonly EntryContent[], { blocked }: ToolAccess): Status {
    if (content.problem) return { state: "invalid", reason: content.problem.message };
    const deciding = this.switches.deciding(content.name, all);
    const isDecidedBySwitch =
      !!deciding && content.table.scope === "project" && this.switches.named(content.name).includes(deciding);
    if (this.switches.saysOff(content.raw) && !isDecidedBySwitch) return TURNED_OFF;
    if (blocked) {
      const isOverruled = rulesOffer(this.ordersFor("here"), content.name, "*");
      const exception = isOverruled
        ? `, unless your version of ${this.variant.title} lets another file overrule it`
        : "";
      return { state: "blocked", reason: blocked + exception };
    }
    const winner = all.findLast(({ server }) => server);
    if (content.server && winner && winner !== content)
      return {
        state: "shadowed",
        reason: `the ${winner.table.scope} entry in ${winner.table.file.path} wins`,
      };
    if (deciding && this.switches.saysOff(deciding.raw))
      return { state: "disabled", reason: `its namesake in ${deciding.table.file.path} turns it off` };
    // It is not off, since the agents that the pin names may still get copies.
    if (this.veto?.keptOut.includes(content.name))
      return { state: "inactive", reason: `the project's pin keeps it from ${this.variant.title}` };
    const obstacle = remembered(this.obstacles, content.table, () => this.obstacleTo(content.table));
    return obstacle ? { state: "unloaded", reason: obstacle } : { state: "active" };
  }

  /** One fault stops OpenCode 1 altogether, and makes Kilo drop the file that has it. */
  private obstacleTo(table: ServerTable): string | undefined {
    const counts = ({ file }: FileProblem | ServerTable): boolean =>
      !!this.variant.hasTwoVersions || file.path === table.file.path;
    const broken = this.problems.find(counts);
    if (broken) return locate(broken.error);
    const [invalid] = this.tables
      .filter((other) => counts(other) && !isNested(other))
      .flatMap(({ servers }) => Object.entries(servers))
      // Whatever has "enabled" passes for a stub, and is skipped alone.
      .filter(
        ([, raw]) => this.dialect.decode(raw).problem && typeof valueAt(raw, ["enabled"]) !== "boolean",
      );
    return invalid && `the entry "${invalid[0]}" is invalid`;
  }

  /** Whether a namesake in the agent's own file is one of these entries of another file, or a less restricted one. */
  private isCopy(other: EntryContent, table: ServerTable, entries: readonly (Value | undefined)[]): boolean {
    const { isHome } = this.layers.find(({ file }) => file === other.table.file) ?? {};
    const isShared = !this.layers.find(({ file }) => file === table.file)?.isHome;
    if (!isHome || !isShared || other.table.scope !== table.scope || this.switches.saysOff(other.raw))
      return false;
    return entries.some((raw) => {
      const server = raw && interpret(this.dialect, raw).server;
      if (!server || !other.server || toolsUncovered(other.server, server).length > 0) return false;
      const { includeTools, excludeTools } = other.server;
      return isEquivalent(this.dialect, other, { ...server, includeTools, excludeTools });
    });
  }

  private refuseToMerge(
    other: EntryContent,
    table: ServerTable,
    raw: DataObject,
    previous: Value | undefined,
  ): Refusal | undefined {
    const { title, dialect: declared } = this.variant;
    const isBelow = this.tables.indexOf(other.table) < this.tables.indexOf(table);
    const namesake = `the ${other.table.scope} entry in ${other.table.file.path}`;
    const remedy = "rename or remove that one, or pin this one to the other agents";
    const lost = isBelow && previous === undefined && guardLost(declared, this.dialect, other.raw, raw);
    if (lost)
      return { code: "restriction-lost", reason: `it would override ${namesake}, which ${lost}; ${remedy}` };

    const passed = (own: Value): string[] =>
      isBelow ? inheritedKeys(other.raw, own) : inheritedKeys(own, other.raw);
    const known = previous === undefined ? [] : passed(previous);
    // A header that went to one URL before must not follow the entry to another.
    const isMoved = isBelow && !sameValue(raw.url, valueAt(previous, ["url"]));
    const keys = passed(raw).filter((key) => isMoved || !known.includes(key));
    if (keys.length === 0 || !areMerged(other, { table })) return undefined;
    const reason = `${title} would merge it with ${namesake}, and pass ${listOf(keys)} from one to the other; ${remedy}`;
    return { code: "unsupported", reason };
  }
}
