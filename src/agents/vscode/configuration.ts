import { type Value, valueAt } from "../../model/json.ts";
import { mcpctlInvocation } from "../../model/launcher-entry.ts";
import type { Refusal } from "../../model/refusal.ts";
import type { Edits, NewEntry } from "../configuration.ts";
import type { Entry } from "../entry.ts";
import { holdsText } from "../environment.ts";
import { interpret } from "../files.ts";
import { DeclaredConfiguration } from "../kit/configuration.ts";
import { refuseToHide } from "../precedence.ts";

const INPUT = /\$\{input:([^}]+)\}/g;

function isSandboxed(raw: Value | undefined): boolean {
  return valueAt(raw, ["sandboxEnabled"]) === true;
}

/** An input is declared beside the servers, so an entry that arrives from another file may lack its own. */
function refuseStrayInput({ table, name, raw }: NewEntry): Refusal | undefined {
  const declared = [table.document?.data.inputs].flat().map((input) => valueAt(input, ["id"]));
  const previous = valueAt(table.servers, [name]) ?? {};
  const [stray] =
    [...JSON.stringify(raw).matchAll(INPUT)].find(
      ([text, id]) => !declared.includes(id) && !holdsText(previous, text),
    ) ?? [];
  if (!stray) return undefined;
  const reason = `${table.file.path} does not declare ${stray}; copy that to its "inputs" first`;
  return { code: "agent-only", reason };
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
      refuseStrayInput(entry) ??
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
