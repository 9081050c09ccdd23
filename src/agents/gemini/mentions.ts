import { hasItem, stringsAt } from "../../model/json.ts";
import type { Approval } from "../approval.ts";
import { namesIn, type ServerTable } from "../entry.ts";
import type { ReadFile } from "../files.ts";
import { listedMention, type Mention } from "../mention.ts";
import { EVERY_TOOL, spell, toolMeantBy } from "./tool-names.ts";

const TOOL_LISTS = [
  ["approval", "allowed"],
  ["restriction", "exclude"],
  ["restriction", "confirmationRequired"],
  ["admission", "core"],
] as const;

function inToolLists(settings: ReadFile, name: string, tables: readonly ServerTable[]): Mention[] {
  return TOOL_LISTS.flatMap(([kind, key]) =>
    stringsAt(settings.data, ["tools", key]).flatMap((item) => {
      const tool = toolMeantBy(item, name);
      if (tool === undefined) return [];
      const spellFor = (server: string): string =>
        tool === EVERY_TOOL ? `mcp_${server}_*` : spell(server, tool);
      // A pattern for all servers names none.
      if (spellFor(name) !== item) return [];
      const mention = listedMention(kind, settings, ["tools", key], name, spellFor);
      // `mcp_a_b_c` may be about the server `a`, or `a_b`.
      const isShared = namesIn(tables).some(
        (other) => other !== name && toolMeantBy(item, other) !== undefined,
      );
      return isShared ? { ...mention, removal: undefined } : mention;
    }),
  );
}

/** What "tools.allowed" approves of a server. */
export function approvalsIn(settings: readonly ReadFile[], name: string): Approval[] {
  return settings.flatMap(({ scope, data }) =>
    stringsAt(data, ["tools", "allowed"])
      .flatMap((item) => toolMeantBy(item, name) ?? [])
      .map((tool) => ({ scope, tool })),
  );
}

/** What the user's and the project's settings say of a server by its name. */
export function mentionsInSettings(
  name: string,
  files: { settings: readonly ReadFile[]; tables: readonly ServerTable[] },
): Mention[] {
  return files.settings
    .filter(({ scope }) => scope !== "managed")
    .flatMap((settings) => [
      ...inToolLists(settings, name, files.tables),
      ...(hasItem(settings.data, ["mcp", "allowed"], name)
        ? [listedMention("admission", settings, ["mcp", "allowed"], name)]
        : []),
    ]);
}
