import { sameValue, type Value, valueAt } from "../../model/json.ts";
import { mcpctlInvocation } from "../../model/launcher-entry.ts";
import { isSameProgram } from "../../model/program-key.ts";
import type { Refusal } from "../../model/refusal.ts";
import type { Edits, NewEntry } from "../configuration.ts";
import type { Dialect } from "../dialect.ts";
import type { Entry } from "../entry.ts";
import { holdsText } from "../environment.ts";
import { interpret } from "../files.ts";
import { DeclaredConfiguration } from "../kit/configuration.ts";
import { refuseToHide } from "../precedence.ts";

const INPUT = /\$\{input:([^}]+)\}/g;

function isSandboxed(raw: Value | undefined): boolean {
  return valueAt(raw, ["sandboxEnabled"]) === true;
}

/**
 * An input belongs to its file. An entry that arrives from another may lack its own here, or find that its id
 * stands for another vendor's key.
 */
function refuseStrayInput({ table, name, raw, isEdit }: NewEntry, dialect: Dialect): Refusal | undefined {
  const declared = [table.document?.data.inputs].flat().map((input) => valueAt(input, ["id"]));
  const previous = valueAt(table.servers, [name]) ?? {};
  const refusal = (problem: string): Refusal => ({
    code: "agent-only",
    reason: `${table.file.path} ${problem}`,
  });
  const isAlike = (other: Value): boolean => {
    const [own, theirs] = [raw, other].map((each) => interpret(dialect, each).server);
    return sameValue(other, raw) || (!!own && !!theirs && isSameProgram(own, theirs));
  };
  for (const [text, id] of JSON.stringify(raw).matchAll(INPUT)) {
    if (!declared.includes(id) && !holdsText(previous, text))
      return refusal(`does not declare ${text}; copy that to its "inputs" first`);
    if (isEdit) continue;
    const users = Object.entries(table.servers).filter(([, other]) => holdsText(other, text));
    // The editor keeps the value of the entry that is replaced, and one host may serve many vendors.
    const isTakenOver = holdsText(previous, text) && valueAt(previous, ["url"]) !== raw.url;
    const owner = isTakenOver ? name : !users.some(([, other]) => isAlike(other)) && users[0]?.[0];
    if (owner)
      return refusal(`has ${text} for ${owner}, whose value it would get; give its input another id first`);
  }
  return undefined;
}

export class VsCodeConfiguration extends DeclaredConfiguration {
  /** VS Code does not ask before a sandboxed server's tools. */
  override entriesNamed(name: string): Entry[] {
    return super.entriesNamed(name).map((entry) => ({ ...entry, runsUnasked: isSandboxed(entry.raw) }));
  }

  override write(entry: NewEntry): Edits {
    const previous = valueAt(entry.table.servers, [entry.name]);
    const raw = isSandboxed(previous) ? { ...entry.raw, sandboxEnabled: true } : entry.raw;
    const refusal =
      refuseStrayInput(entry, this.dialect) ??
      this.refuseToLeaveSandbox(entry, previous) ??
      refuseToHide(entry, this.tables, this.dialect, (hidden) =>
        isSandboxed(hidden.raw) && !isSandboxed(raw) ? "is sandboxed" : undefined,
      );
    return refusal ?? super.write({ ...entry, raw });
  }

  /** The sandbox holds no remote server, and may keep the launcher from its own files. */
  private refuseToLeaveSandbox({ native }: NewEntry, previous: Value | undefined): Refusal | undefined {
    if (previous === undefined || !isSandboxed(previous)) return undefined;
    const old = interpret(this.dialect, previous);
    const becomesRemote = native.transport !== "stdio" && old.native?.transport === "stdio";
    const takesLauncher = !!mcpctlInvocation(native) && !old.launcher;
    if (!becomesRemote && !takesLauncher) return undefined;
    const what = becomesRemote ? "a remote server" : "a server that starts through mcpctl";
    const reason = `its entry has "sandboxEnabled", which cannot be kept for ${what}; remove that key first`;
    return { code: "restriction-lost", reason };
  }
}
