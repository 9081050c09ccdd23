import { lineOf } from "../../formats/locate.ts";
import { UserError } from "../../model/errors.ts";
import { type DataObject, isObject, objectAt, type Value, valueAt } from "../../model/json.ts";
import { readAddOnFile } from "../add-ons.ts";
import type { Context } from "../configuration.ts";
import type { ServerTable } from "../entry.ts";
import { exists, type FileReader, jsonFile, type ReadFile } from "../files.ts";
import { type Location, locationsAbove, locationsOf, managedPaths } from "./locations.ts";
import { isStub, isVeto } from "./merging.ts";
import type { Objection, Variant } from "./variant.ts";

const FLAT = ["mcp"];
const NESTED = ["mcp", "servers"];

/** One file that the agent merges into its configuration. */
export type Layer = ReadFile & Location;

/** OpenCode's file, when it holds what makes Kilo ignore it. That is no fault, and Kilo then uses its own. */
export interface IgnoredFile {
  readonly layer: Layer;
  readonly objection: Objection;
}

/** A stub in one of Kilo's own project files that turns a server of OpenCode's file on or off. It is no entry. */
export interface OwnSwitch {
  readonly name: string;
  readonly table: ServerTable;
  readonly raw: Value;
}

export interface Layers {
  /** In rising precedence. */
  readonly layers: readonly Layer[];
  readonly tables: readonly ServerTable[];
  readonly ignored: readonly IgnoredFile[];
  readonly switches: readonly OwnSwitch[];
}

export function isNested({ key }: ServerTable): boolean {
  return key.length === NESTED.length;
}

/** The keys under `mcp` that are version 2's settings, and no servers. */
export function settingsAmongServers(data: DataObject): string[] {
  const isEntry = (value: Value): boolean =>
    ["type", "enabled"].some((key) => ["string", "boolean"].includes(typeof valueAt(value, [key])));
  return ["servers", "timeout"].filter((key) => {
    const value = valueAt(data, [...FLAT, key]);
    return isObject(value) && !isEntry(value);
  });
}

/** New servers go where the others are, so that a user keeps to one file. */
function homeAmong(layers: readonly Layer[]): Layer | undefined {
  const homes = layers.filter(({ isHome }) => isHome);
  return homes.find(({ data }) => data.mcp !== undefined) ?? homes.find(exists) ?? homes[0];
}

function tablesIn(
  reader: FileReader,
  layer: Layer,
  variant: Variant,
  isHome: boolean,
  switched: readonly string[],
): ServerTable[] {
  const settings = settingsAmongServers(layer.data);
  const isEntry = ([key, raw]: [string, Value]): boolean =>
    !settings.includes(key) && !isVeto(raw) && !switched.includes(key);
  const whole = reader.table(layer, FLAT, layer.writable);
  const servers = Object.fromEntries(Object.entries(whole.servers).filter(isEntry));
  const flat = { ...whole, servers, isSecondary: !isHome };
  if (!variant.hasTwoVersions || !layer.document || whole.error) return [flat];
  const data = settings.includes("servers") ? layer.data : {};
  return [{ ...reader.table({ ...layer, data }, NESTED, layer.writable), isSecondary: true }, flat];
}

function refusalOf(
  title: string,
  { path: file, document }: Layer,
  { cause, hint, path }: Objection,
): UserError {
  const line = document && lineOf(document, path);
  return new UserError("invalid-file", `${title} ignores a file that ${cause}`, hint, { file, line });
}

export function readLayers(context: Context, reader: FileReader, variant: Variant): Layers {
  const read = locationsOf(context, variant.files).map((location): Layer => {
    const file = jsonFile(location.path, location.scope === "user");
    return { ...reader.read({ scope: location.scope, file }), ...location };
  });
  const homes = ["user", "project"].map((scope) => homeAmong(read.filter((layer) => layer.scope === scope)));
  // OpenCode's project file counts before it exists, so that Kilo knows that it will read it.
  const isShared = ({ scope, path }: Layer): boolean => scope === "project" && /opencode\.jsonc?$/.test(path);
  const awaited = read.find((layer) => layer.writable && isShared(layer) && !layer.isHome);

  const layers: Layer[] = [];
  const ignored: IgnoredFile[] = [];
  for (const layer of read.filter((each) => exists(each) || homes.includes(each) || each === awaited)) {
    const objection = variant.objectToFile?.(layer);
    if (objection && isShared(layer)) {
      ignored.push({ layer, objection });
      continue;
    }
    if (objection) reader.report("refused", layer, refusalOf(variant.title, layer, objection));
    layers.push(layer);
  }
  const othersFiles = variant.vetoFile ? layers.filter((layer) => layer.writable && isShared(layer)) : [];
  const isSharedServer = (name: string): boolean =>
    othersFiles.some(({ data }) => valueAt(data, [...FLAT, name, "type"]) !== undefined);
  const tables: ServerTable[] = [];
  const switches: OwnSwitch[] = [];
  for (const layer of layers) {
    const isOwn = layer.scope === "project" && layer.writable && !isShared(layer);
    const stubs = Object.entries(isOwn ? objectAt(layer.data, FLAT) : {}).filter(
      ([name, raw]) => isStub(raw) && isSharedServer(name),
    );
    const names = stubs.map(([name]) => name);
    tables.push(...tablesIn(reader, layer, variant, homes.includes(layer), names));
    switches.push(...stubs.map(([name, raw]) => ({ name, raw, table: tables.at(-1) as ServerTable })));
  }
  return { layers, tables, ignored, switches };
}

/** The `layers` with the files above the git root in their place, or undefined if there is no such file. */
export function withLayersAbove(
  context: Context,
  variant: Variant,
  layers: readonly Layer[],
): Layer[] | undefined {
  const above = (variant.hasTwoVersions ? locationsAbove(context, variant.files) : [])
    .filter(({ path }) => !layers.some((layer) => layer.path === path))
    .map((location): Layer => ({ ...readAddOnFile(context, location.path), ...location }))
    .filter(exists);
  if (above.length === 0) return undefined;
  const firstOfProject = layers.findIndex(({ scope }) => scope === "project");
  return layers.toSpliced(firstOfProject, 0, ...above);
}

/** An organisation's files. Only their rules are read. */
export function managedLayers(context: Context, variant: Variant): Layer[] {
  return managedPaths(context.host, variant.files)
    .map(
      (path): Layer => ({
        ...readAddOnFile(context, path),
        scope: "user",
        path,
        writable: false,
        isHome: false,
      }),
    )
    .filter(exists);
}
