import type { Entry } from "../entry.ts";
import { DeclaredConfiguration } from "../kit/configuration.ts";
import { loadedName } from "./names.ts";

export class DroidConfiguration extends DeclaredConfiguration {
  private winners?: Map<string, string>;

  override entriesNamed(name: string): Entry[] {
    const entries = super.entriesNamed(name);
    const winner = this.winnerAmongLike(name);
    if (winner === name) return entries;
    const reason = `Droid reads both "${name}" and "${winner}" as "${loadedName(name)}", and keeps only "${winner}"`;
    return entries.map((entry) =>
      entry.state === "active" ? { ...entry, state: "shadowed", reason, losesName: true } : entry,
    );
  }

  /** Of the names that Droid reads alike, the last wins, even if its entry is off or invalid. */
  private winnerAmongLike(name: string): string {
    if (!this.winners) {
      const loaded = this.tables.filter(({ file }) =>
        this.problems.every((each) => each.file.path !== file.path),
      );
      const names = loaded.flatMap(({ servers }) => Object.keys(servers));
      this.winners = new Map(names.map((each) => [loadedName(each), each]));
    }
    return this.winners.get(loadedName(name)) ?? name;
  }
}
