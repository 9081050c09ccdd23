import { describeServer, describeTarget } from "../../model/describe.ts";
import type { Server } from "../../model/server.ts";
import { alignColumns } from "./columns.ts";
import { type Line, styled } from "./line.ts";
import { wrap } from "./wrap.ts";

/** A label and its text. */
type Setting = readonly [string, string];

const IN_TARGET = ["transport", "command", "args", "url"];

/** All that a server would run with. Nothing is clipped: the end of a command matters as much as its start. */
export function settingsToReview(server: Server): [string, string][] {
  const others = [...describeServer(server)].filter(([key]) => !IN_TARGET.includes(key));
  return [[server.transport === "stdio" ? "runs" : "contacts", describeTarget(server)], ...others];
}

/** The name of a variable that a setting merely passes on under that name. */
function passedOn([label, text]: Setting): string | undefined {
  const name = /^env\.(\w+)$/.exec(label)?.[1];
  return name && text === `\${${name}}` ? name : undefined;
}

/** A line for each setting. The variables that are passed on share the last, which is wrapped. */
export async function settingLines(settings: readonly Setting[], columns: number): Promise<Line[]> {
  const names = settings.flatMap((setting) => passedOn(setting) ?? []);
  const shown = settings.filter((setting) => !passedOn(setting));
  if (names.length > 0) shown.push(["passes on", names.join(", ")]);
  const lines = await alignColumns(shown.map(([label, text]) => [styled("dim", `  ${label}`), text]));
  if (names.length === 0) return lines;
  const indent = Math.max(...shown.map(([label]) => `  ${label}  `.length));
  return [...lines.slice(0, -1), ...wrap(lines.at(-1) ?? [], columns, indent)];
}

export function reviewLines(server: Server, columns: number): Promise<Line[]> {
  return settingLines(settingsToReview(server), columns);
}
