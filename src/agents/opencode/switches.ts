import { type DataObject, objectAt, type Value, valueAt } from "../../model/json.ts";
import type { FileEdit } from "../../transaction/plan.ts";
import type { EntryContent, ServerTable } from "../entry.ts";
import { setEntry, setValue } from "../files.ts";
import { hasOffSwitch, offSwitchesIn } from "../kit/guards.ts";
import type { Mention } from "../mention.ts";
import { isNested, type OwnSwitch } from "./layers.ts";
import { isStub, namesakesBelow } from "./merging.ts";
import type { Variant } from "./variant.ts";

/**
 * What turns a server on or off in OpenCode or Kilo: a key in any of its entries, and Kilo's own switches for the
 * entries of OpenCode's file. Where a method takes `contents`, they are all the entries of that name.
 */
export class Switches {
  constructor(
    private readonly own: readonly OwnSwitch[],
    private readonly tables: readonly ServerTable[],
    private readonly dialect: Variant["dialect"],
  ) {}

  saysOff(raw: Value): boolean {
    return hasOffSwitch(this.dialect, raw);
  }

  named(name: string): OwnSwitch[] {
    return this.own.filter((own) => own.name === name);
  }

  /** The names that Kilo's own switches in this table turn off. */
  offIn(table: ServerTable | undefined): string[] {
    return this.own.filter((own) => own.table === table && this.saysOff(own.raw)).map(({ name }) => name);
  }

  /** The last of a name's entries and switches that says whether it is on. */
  deciding(name: string, contents: readonly EntryContent[]): OwnSwitch | undefined {
    return [...contents, ...this.named(name)]
      .sort((a, b) => this.tables.indexOf(a.table) - this.tables.indexOf(b.table))
      .findLast(({ raw }) => this.saysOff(raw) || valueAt(raw, ["enabled"]) === true);
  }

  set(entry: EntryContent, enabled: boolean, contents: readonly EntryContent[]): FileEdit[] {
    const { name, table } = entry;
    const switches = table.scope === "project" ? this.named(name) : [];
    const deciding = this.deciding(name, contents);
    // Without its switch, the agent would follow the shared entry, which may say the opposite.
    const needsSwitch = !enabled || this.saysOff(entry.raw);
    if (needsSwitch && deciding && switches.includes(deciding)) return [setEntry(deciding, { enabled })];
    const lifted = switches.filter(({ raw }) => enabled && this.saysOff(raw));
    const raw = enabled ? this.turnedOn(entry, contents) : turnedOff(entry);
    return [setEntry(entry, raw), ...lifted.map((own) => setEntry(own, undefined))];
  }

  /** `isOffAs` tells whether a server of another name is off already. */
  mentions(name: string, isOffAs: (other: string) => boolean): Mention[] {
    return this.named(name).map((own) => ({
      kind: "switch",
      scope: "project",
      entryScope: "project",
      removal: setEntry(own, undefined),
      copyFor: (other) => this.copy(own, other, isOffAs(other)),
    }));
  }

  /** The switch under another name. It turns on nothing that is off. */
  private copy({ table, raw }: OwnSwitch, name: string, isOff: boolean): FileEdit {
    const path = [...table.key, name];
    const held = valueAt(table.document?.data, path);
    // An entry or a veto in its place must stay, so this edit changes nothing.
    if (held !== undefined && !isStub(held)) return setValue(table.file, path, held);
    return setEntry({ table, name }, { enabled: !isOff && !this.saysOff(raw) });
  }

  private turnedOn(entry: EntryContent, contents: readonly EntryContent[]): DataObject {
    const raw = objectAt(entry.raw, []);
    const off = offSwitchesIn(this.dialect, raw);
    const rest = Object.fromEntries(Object.entries(raw).filter(([key]) => !Object.hasOwn(off, key)));
    const mustSaySo = isStub(raw) || namesakesBelow(contents, entry).some((other) => this.saysOff(other.raw));
    return mustSaySo ? { ...rest, enabled: true } : rest;
  }
}

function turnedOff({ raw, table }: EntryContent): DataObject {
  return { ...objectAt(raw, []), ...(isNested(table) ? { disabled: true } : { enabled: false }) };
}
