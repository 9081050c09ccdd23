import { stringsAt } from "../../model/json.ts";
import { matchesWildcard } from "../../model/server.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Approval } from "../approval.ts";
import type { Entry } from "../entry.ts";
import { FileReader, jsonFile, type ReadFile, setItem } from "../files.ts";
import { DeclaredConfiguration } from "../kit/configuration.ts";
import { listedMention, type Mention } from "../mention.ts";

const ALLOWLIST = ["mcpAllowlist"];

/** An item of the list, which is `SERVER:TOOL`. */
interface Item {
  readonly source: ReadFile;
  readonly item: string;
  /** In lower case, since Cursor ignores case. It may hold `*`. */
  readonly server: string;
  readonly tool: string;
}

function itemsIn(source: ReadFile): Item[] {
  return stringsAt(source.data, ALLOWLIST).flatMap((item) => {
    const colon = item.indexOf(":");
    if (colon < 0) return [];
    return { source, item, server: item.slice(0, colon).toLowerCase(), tool: item.slice(colon + 1) };
  });
}

export class CursorConfiguration extends DeclaredConfiguration {
  private itemsRead?: Item[];

  override entriesNamed(name: string): Entry[] {
    return super
      .entriesNamed(name)
      .map((entry) => ({ ...entry, runsUnasked: this.hasStandingApproval(name) }));
  }

  hasStandingApproval(name: string): boolean {
    return this.approvalsFor(name).length > 0;
  }

  approvalsFor(name: string): Approval[] {
    return this.items
      .filter(({ server }) => matchesWildcard(server, name.toLowerCase()))
      .map(({ source, tool }) => ({ scope: source.scope, tool: tool.toLowerCase() }));
  }

  /** A pattern serves other servers too, and so stays as it is. */
  mentions(name: string): Mention[] {
    return this.items
      .filter(({ server }) => server === name.toLowerCase())
      .map(({ source, item, tool }) => ({
        ...listedMention("approval", source, ALLOWLIST, name, (server) => `${server}:${tool}`),
        removal: setItem(source.file, ALLOWLIST, item, false),
      }));
  }

  /** Cursor joins the user's list and the project's. Each lies beside a file of servers. */
  private get items(): Item[] {
    const { dirname, join } = pathsOf(this.context.host);
    this.itemsRead ??= this.tables.flatMap(({ scope, file }) => {
      const permissions = jsonFile(join(dirname(file.path), "permissions.json"), scope === "user");
      return itemsIn(new FileReader(this.context.snapshot, "Cursor").read({ scope, file: permissions }));
    });
    return this.itemsRead;
  }
}
