import { objectAt, type Value } from "../../model/json.ts";
import type { Veto } from "../configuration.ts";
import type { ServerTable } from "../entry.ts";
import { jsonFile, setValue } from "../files.ts";
import type { Layer } from "./layers.ts";
import { isVeto, VETO } from "./merging.ts";
import type { Switches } from "./switches.ts";

function serversOf({ data }: Layer): [string, Value][] {
  return Object.entries(objectAt(data, ["mcp"]));
}

/** The vetoes in the file at `path`. It has a `table` only if it exists. */
export function vetoIn(
  path: string,
  table: ServerTable | undefined,
  layers: readonly Layer[],
  switches: Switches,
): Veto {
  const switchedOff = switches.offIn(table);
  const shared = layers.filter(({ scope, writable, isHome }) => scope === "project" && writable && !isHome);
  const own = layers.filter((layer) => layer.path === path).flatMap(serversOf);
  const file = table?.file ?? jsonFile(path, false);
  return {
    switchedOff,
    keepOn: (name) => [setValue(file, ["mcp", name], { enabled: true })],
    names: shared
      .flatMap(serversOf)
      .flatMap(([name]) => (table && Object.hasOwn(table.servers, name) ? [] : name)),
    keptOut: own.flatMap(([name, raw]) => (isVeto(raw) ? name : [])),
    keepOut: (name, isKeptOut) => {
      const edit = setValue(file, ["mcp", name], isKeptOut ? VETO : undefined);
      return switchedOff.includes(name) ? [] : [{ ...edit, order: isKeptOut ? "first" : "last" }];
    },
  };
}
