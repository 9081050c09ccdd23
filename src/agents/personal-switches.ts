import { type Path, stringsAt } from "../model/json.ts";
import type { NamingKey } from "./diagnosis.ts";
import type { ReadFile } from "./files.ts";

/** The items of a list in which one person turns off this project's servers. */
export function personalSwitchesIn({ file, data }: ReadFile, list: Path): NamingKey[] {
  return stringsAt(data, list).map((name, index) => ({
    scope: "local",
    file,
    path: [...list, String(index)],
    name,
    isPersonalSwitch: true,
  }));
}
