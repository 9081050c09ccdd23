import { hasItem, isObject, type Path, stringsAt, type Value, valueAt } from "../../model/json.ts";
import { pathsOf } from "../../system/directories.ts";
import { ancestorsOf } from "../../system/git.ts";
import type { ConfigFile } from "../../transaction/plan.ts";
import type { Configuration, Context, Edits } from "../configuration.ts";
import type { Entry, EntryContent, Status } from "../entry.ts";
import { type FileReader, jsonFile, type ReadFile, setItem, setValue } from "../files.ts";
import { TURNED_OFF } from "../kit/guards.ts";
import { listedMention, type Mention } from "../mention.ts";
import { LOCAL_SETTINGS, SHARED_SETTINGS, TITLE, userPath } from "./locations.ts";

export const DISABLED = ["disabledMcpServers"];
const TRUSTED = ["trustedFolders"];

/** What the user has trusted, approved and turned off. */
export class Consent {
  readonly isTrusted: boolean;
  private readonly directory: string;
  private readonly config: ReadFile;
  private readonly permissions: ReadFile;
  readonly settings: readonly ReadFile[];

  constructor(
    private readonly context: Context,
    reader: FileReader,
  ) {
    const { host, root } = context;
    const inHome = (name: string): ReadFile =>
      reader.read({ scope: "user", file: jsonFile(userPath(host, name), true) });
    const inProject = (name: string, isPrivate: boolean): ConfigFile =>
      jsonFile(pathsOf(host).join(this.directory, name), isPrivate);
    this.directory = root ?? host.cwd;
    this.config = inHome("config.json");
    this.permissions = inHome("permissions-config.json");
    const shared = { scope: "project", file: inProject(SHARED_SETTINGS, false) } as const;
    const localFile = { ...inProject(LOCAL_SETTINGS, true), gitIgnores: `**/${LOCAL_SETTINGS}` };
    const ofProject = root ? [shared, { scope: "local", file: localFile } as const] : [];
    this.settings = [inHome("settings.json"), ...ofProject.map((spec) => reader.read(spec))];
    this.isTrusted = hasItem(this.config.data, TRUSTED, this.directory) || this.otherGrants().length > 0;
  }

  offStatusOf({ name, raw }: EntryContent): Status | undefined {
    if (valueAt(raw, ["disabled"]) === true) return TURNED_OFF;
    const listing = this.settings.find(({ data }) => hasItem(data, DISABLED, name));
    return listing && { state: "disabled", reason: `${DISABLED} in ${listing.file.path} lists it` };
  }

  approvesSome(name: string): boolean {
    const approvals = valueAt(this.permissions.data, this.approvalsPath);
    return Array.isArray(approvals) && approvals.some((each) => isObject(each) && each.serverName === name);
  }

  mentions(name: string): Mention[] {
    const switches = this.settings
      .filter(({ data }) => hasItem(data, DISABLED, name))
      .map((settings) => listedMention("switch", settings, DISABLED, name));
    const { file, data } = this.permissions;
    const approvals = valueAt(data, this.approvalsPath);
    if (!Array.isArray(approvals) || !this.approvesSome(name)) return switches;
    const isOwn = (approval: Value): boolean => valueAt(approval, ["serverName"]) === name;
    const others = approvals.filter((approval) => !isOwn(approval));
    const renamed = (serverName: string): Value[] =>
      approvals.map((approval) => (isOwn(approval) ? { ...approval, serverName } : approval));
    const approval: Mention = {
      kind: "approval",
      scope: "local",
      removal: setValue(file, this.approvalsPath, others),
      copyFor: (other) => setValue(file, this.approvalsPath, renamed(other)),
    };
    return [...switches, approval];
  }

  readonly switching = {
    reach: `${TITLE} turns a server on or off by name, only for you: a project's in that project, and your own everywhere.`,
    set: ({ name, table, raw }: Entry, enabled: boolean): Edits => {
      const scope = table.scope === "project" ? "local" : "user";
      const personal = this.settings.filter((settings) => settings.scope !== "project");
      if (!enabled) {
        const own = personal.filter((settings) => settings.scope === scope);
        return own.map(({ file }) => setItem(file, DISABLED, name, true));
      }
      const isOffInEntry = table.writable && valueAt(raw, ["disabled"]) === true;
      return [
        ...personal.map(({ file }) => setItem(file, DISABLED, name, false)),
        ...(isOffInEntry ? [setValue(table.file, [...table.key, name, "disabled"], undefined)] : []),
      ];
    },
  };

  get trust(): Configuration["trust"] {
    return {
      alsoEnables:
        "the settings and hooks of the folder and all below it, and every server added there later",
      folder: this.directory,
      set: (_names, trusted) =>
        trusted && this.isTrusted ? [] : [setItem(this.config.file, TRUSTED, this.directory, trusted)],
      otherGrants: () => this.otherGrants(),
    };
  }

  private get approvalsPath(): Path {
    return ["locations", this.directory, "tool_approvals"];
  }

  private otherGrants(): string[] {
    const above = ancestorsOf(this.directory).slice(1);
    const folders = stringsAt(this.config.data, TRUSTED).filter((folder) => above.includes(folder));
    return [
      ...folders.map((folder) => `${folder} is trusted, and so is all below it`),
      ...(this.context.host.env.COPILOT_ALLOW_ALL === "true"
        ? ["COPILOT_ALLOW_ALL trusts every folder"]
        : []),
    ];
  }
}
