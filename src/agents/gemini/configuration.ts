import { mergeVariables } from "../../model/environment.ts";
import { UserError } from "../../model/errors.ts";
import type { Environment } from "../../model/host.ts";
import { compact, valueAt } from "../../model/json.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Approval } from "../approval.ts";
import type { Configuration, Context, Edits, NewEntry } from "../configuration.ts";
import type { Entry, EntryContent, FileProblem, ServerTable, Status } from "../entry.ts";
import {
  contentsNamed,
  FileReader,
  interpret,
  jsonFile,
  locate,
  type ReadFile,
  setEntry,
  setValue,
} from "../files.ts";
import { hookLost, pluginHooks } from "../hooks.ts";
import type { Mention } from "../mention.ts";
import { refuseToHide, shadow, toolsLost } from "../precedence.ts";
import { AddOns, SERVERS, withoutAdjustments } from "./add-ons.ts";
import { dialect, nameProblem, TITLE } from "./dialect.ts";
import { COMMAND_SERVER, type Extension, isEnabledIn, readExtensions } from "./extensions.ts";
import {
  PROJECT_FILE,
  systemDefaultsPath,
  systemSettingsPath,
  trustedFoldersPath,
  userPath,
} from "./locations.ts";
import { approvalsIn, mentionsInSettings } from "./mentions.ts";
import { Policy } from "./policy.ts";
import { toolAccess } from "./tool-access.ts";
import { legalSpelling } from "./tool-names.ts";
import { decidingRule, TRUST_LEVELS, trustedByRules, trustOverride } from "./trust.ts";
import { findDotenv } from "./variables.ts";

const REFUSED = ["bom", "trailing-comma", "empty"] as const;

export function enablementKey(name: string): string {
  return name.trim().toLowerCase();
}

export class GeminiConfiguration implements Configuration {
  readonly tables: readonly ServerTable[];
  readonly problems: readonly FileProblem[];
  /** In rising precedence. */
  readonly settings: readonly ReadFile[];
  readonly isTrusted: boolean;
  readonly enablement: ReadFile;
  private readonly trustedFolders: ReadFile;
  readonly addOns: AddOns;
  private readonly directory: string;
  private readonly extensions: readonly Extension[];
  private readonly policies: { inProject?: Policy; elsewhere?: Policy } = {};

  constructor(private readonly context: Context) {
    const { host, root, snapshot } = context;
    const reader = new FileReader(snapshot, TITLE);
    const read = (
      scope: ServerTable["scope"],
      path: string,
      refuses: ReadFile["refuses"] = REFUSED,
    ): ReadFile =>
      reader.read({ scope, file: { ...jsonFile(path, scope === "user"), needsBraces: true }, refuses });
    this.problems = reader.problems;
    this.directory = root ?? host.cwd;
    this.settings = [
      read("managed", systemDefaultsPath(host)),
      read("user", userPath(host, "settings.json")),
      ...(root ? [read("project", pathsOf(host).join(root, PROJECT_FILE))] : []),
      read("managed", systemSettingsPath(host)),
    ];
    this.extensions = readExtensions(context);
    this.tables = this.settings.map((file) =>
      withoutAdjustments(reader.table(file, SERVERS, file.scope !== "managed"), this.extensions),
    );
    this.addOns = new AddOns(context, this, this.extensions);
    this.enablement = read("user", userPath(host, "mcp-server-enablement.json"), [...REFUSED, "comment"]);
    this.trustedFolders = read("user", trustedFoldersPath(host));

    const { data: rules, file } = this.trustedFolders;
    const mistyped = Object.keys(rules).find((key) => !TRUST_LEVELS.includes(rules[key]));
    if (mistyped !== undefined) {
      const message = `${TITLE} refuses the trust level of ${mistyped}`;
      reader.report(
        "refused",
        this.trustedFolders,
        new UserError("invalid-file", message, `Use ${TRUST_LEVELS.join(" or ")}.`, { file: file.path }),
      );
    }
    this.isTrusted = trustOverride(host, this.settings) ?? trustedByRules(host, rules, this.directory);
  }

  entriesNamed(name: string): Entry[] {
    const contents = contentsNamed(name, this.tables, dialect);
    const entries = contents.map((content) => this.judged(content));
    const replacing = name === COMMAND_SERVER ? this.addOns.commandEntries() : [];
    return shadow([...entries, ...replacing]).slice(0, entries.length);
  }

  /** The policy in this project, once it is trusted. */
  get projectPolicy(): Policy {
    this.policies.inProject ??= new Policy(this.context, this.settings, this.extensions, this.directory);
    return this.policies.inProject;
  }

  /** The policy outside any project. */
  get userPolicy(): Policy {
    const settings = this.settings.filter(({ scope }) => scope !== "project");
    this.policies.elsewhere ??= new Policy(this.context, settings, this.extensions, this.context.host.home);
    return this.policies.elsewhere;
  }

  hasStandingApproval(name: string, table: ServerTable): boolean {
    return toolAccess(this.projectPolicy, { name, table, raw: {} }).runsUnasked;
  }

  variables(): Environment {
    const [, dotenv] = findDotenv(this.context, this.settings) ?? [];
    return mergeVariables(this.context.host, dotenv, this.context.host.env);
  }

  guardLostByRenaming(old: string, name: string): string | undefined {
    const hooks = this.extensions
      .filter((extension) => isEnabledIn(extension, this.directory))
      .flatMap(({ directory, manifest }) => pluginHooks(this.context, directory, manifest));
    const spelling = { prefix: "mcp_", server: legalSpelling, separator: "_", matches: "any part" } as const;
    return hookLost(this.context, [...this.settings, ...hooks], { old, name, spelling });
  }

  approvalsFor(name: string): Approval[] {
    return approvalsIn(this.settings, name);
  }

  mentions(name: string): Mention[] {
    const { file } = this.enablement;
    const off: Mention = {
      kind: "switch",
      scope: "user",
      copyFor: (other) => setValue(file, [enablementKey(other)], { enabled: false }),
    };
    return [...mentionsInSettings(name, this), ...(this.isDisabled(name) ? [off] : [])];
  }

  write(entry: NewEntry): Edits {
    const extras = compact({ description: entry.description, trust: entry.autoApprove || undefined });
    const { server } = interpret(dialect, entry.raw);
    const hiding = refuseToHide(entry, this.tables, dialect, (hidden) => toolsLost(hidden.server, server));
    return (
      hiding ?? this.addOns.refuseToLift(entry.name, server) ?? [setEntry(entry, { ...entry.raw, ...extras })]
    );
  }

  erase(entry: Entry): Edits {
    return [setEntry(entry, undefined)];
  }

  readonly switching = {
    reach: "Gemini CLI turns a server on or off by name, in every project and scope.",
    set: ({ name }: Entry, enabled: boolean): Edits =>
      this.isDisabled(name) === enabled
        ? [setValue(this.enablement.file, [enablementKey(name)], enabled ? undefined : { enabled })]
        : [],
  };

  get trust(): Configuration["trust"] {
    const { context, directory, settings } = this;
    const { host } = context;
    const { file, data: rules } = this.trustedFolders;
    return {
      alsoEnables:
        "the settings, hooks, commands and .env files of the folder and all below it, and every server added there later",
      folder: directory,
      otherCommands: () =>
        settings
          .filter(({ scope }) => scope === "project")
          .map(({ data }) => valueAt(data, ["mcp", "serverCommand"]))
          .filter((command) => typeof command === "string"),
      set: (_names, trusted) => {
        if (trusted && trustOverride(host, settings) === false) {
          return {
            code: "unsupported",
            reason: "GEMINI_RESTRICTED_MODE or GEMINI_CLI_TRUST_WORKSPACE keeps every folder untrusted",
          };
        }
        if (trustedByRules(host, rules, directory) === trusted) return [];
        const { [directory]: _own, ...others } = rules;
        const deniedAbove = trustedByRules(host, others, directory) ? "DO_NOT_TRUST" : undefined;
        const level = trusted ? "TRUST_FOLDER" : deniedAbove;
        const after = compact({ ...rules, [directory]: level });
        return trustedByRules(host, after, directory) === trusted
          ? [setValue(file, [directory], level)]
          : {
              code: "unsupported",
              reason: `the rule for ${decidingRule(host, after, directory)} in ${file.path} overrides this folder's`,
            };
      },
      otherGrants: () =>
        trustOverride(host, settings)
          ? ["GEMINI_CLI_TRUST_WORKSPACE, or security.folderTrust.enabled = false, trusts every folder"]
          : [],
    };
  }

  private isDisabled(name: string): boolean {
    return valueAt(this.enablement.data, [enablementKey(name), "enabled"]) === false;
  }

  judged(content: EntryContent): Entry {
    const inProject = toolAccess(this.projectPolicy, content);
    // One project's settings decide a user's server's state there, but say nothing about its copies.
    const own = content.table.scope === "project" ? inProject : toolAccess(this.userPolicy, content);
    const { blocked } = this.isTrusted ? inProject : own;
    return {
      ...content,
      ...this.statusOf(content, blocked),
      outerFilter: own.filter,
      hidingRule: own.hidingRule,
      untranslatable: own.untranslatable ?? (blocked ? undefined : own.blocked),
      runsUnasked: own.runsUnasked || inProject.runsUnasked,
    };
  }

  private statusOf(content: EntryContent, blocked: string | undefined): Status {
    const fault = content.problem?.message ?? nameProblem(content.name);
    if (fault) return { state: "invalid", reason: fault };
    if (blocked) return { state: "blocked", reason: blocked };
    if (this.isDisabled(content.name))
      return { state: "disabled", reason: "it is turned off in every project" };
    const [broken] = this.problems;
    if (broken?.kind === "unreadable" && broken.file === this.enablement.file) {
      return { state: "disabled", reason: `every server is off because of ${locate(broken.error)}` };
    }
    if (broken) return { state: "unloaded", reason: locate(broken.error) };
    return this.isTrusted
      ? { state: "active" }
      : { state: "untrusted", reason: "this folder is not trusted" };
  }
}
