import { UserError } from "../model/errors.ts";
import { type DataObject, isObject, type Path, setKey, type Value, valueAt } from "../model/json.ts";
import type { Edit } from "./types.ts";

/** The data that `edits` ask for. Whatever they leave alone is shared with `data`, which is not changed. */
export function applyEdits(data: DataObject, edits: readonly Edit[]): DataObject {
  const workingCopy = new WorkingCopy(data);
  for (const edit of edits) {
    if (edit.kind === "set") workingCopy.set(edit.path, edit.value);
    else if (edit.kind === "delete") workingCopy.delete(edit.path);
    else if (edit.kind === "add-item") workingCopy.addItem(edit.path, edit.item);
    else if (edit.kind === "remove-item") workingCopy.removeItem(edit.path, edit.item);
  }
  return workingCopy.finish();
}

/** Copies each table and array once, on the first write to it. */
class WorkingCopy {
  private readonly copies = new Set<DataObject>();
  private readonly lists = new Map<Value, ItemList>();

  constructor(private root: DataObject) {}

  set(path: Path, value: Value): void {
    const key = path.at(-1);
    if (key !== undefined) setKey(this.writableObject(path.slice(0, -1)), key, value);
    else if (isObject(value)) this.root = value;
    else throw wrongType(path, "a table");
  }

  delete(path: Path): void {
    const key = path.at(-1);
    if (key === undefined) this.root = {};
    else if (valueAt(this.root, path) !== undefined) delete this.writableObject(path.slice(0, -1))[key];
  }

  addItem(path: Path, item: string): void {
    this.writableList(path).add(item);
  }

  removeItem(path: Path, item: string): void {
    if (Array.isArray(valueAt(this.root, path))) this.writableList(path).remove(item);
  }

  finish(): DataObject {
    for (const list of this.lists.values()) list.finish();
    return this.root;
  }

  private writableList(path: Path): ItemList {
    const current = valueAt(this.root, path);
    if (current !== undefined && !Array.isArray(current)) throw wrongType(path, "a list");
    const list = (current && this.lists.get(current)) ?? new ItemList([...(current ?? [])]);
    this.lists.set(list.items, list);
    this.set(path, list.items);
    return list;
  }

  private writableObject(path: Path): Record<string, Value> {
    let table = this.copyOf(this.root);
    this.root = table;
    for (const [index, key] of path.entries()) {
      const child = Object.hasOwn(table, key) ? table[key] : {};
      if (!isObject(child)) throw wrongType(path.slice(0, index + 1), "a table");
      const copy = this.copyOf(child);
      if (copy !== child) setKey(table, key, copy);
      table = copy;
    }
    return table;
  }

  private copyOf(table: DataObject): Record<string, Value> {
    const copy = this.copies.has(table) ? table : { ...table };
    this.copies.add(copy);
    return copy;
  }
}

/** An array used as a set. Removals wait for `finish`, so that each costs constant time. */
class ItemList {
  private readonly present: Set<Value>;
  /** For each removed item, how long the array was then: later copies were added again. */
  private readonly removedBelow = new Map<Value, number>();

  constructor(readonly items: Value[]) {
    this.present = new Set(items);
  }

  add(item: string): void {
    if (!this.present.has(item)) this.items.push(item);
    this.present.add(item);
  }

  remove(item: string): void {
    if (this.present.delete(item)) this.removedBelow.set(item, this.items.length);
  }

  finish(): void {
    for (const [index, item] of this.items.splice(0).entries()) {
      if (index >= (this.removedBelow.get(item) ?? 0)) this.items.push(item);
    }
  }
}

function wrongType(path: Path, expected: string): UserError {
  const name = path.length > 0 ? JSON.stringify(path.join(".")) : "the top level";
  return new UserError(
    "invalid-file",
    `cannot write to ${name}: it is not ${expected}`,
    `Make it ${expected}, or remove it.`,
  );
}
