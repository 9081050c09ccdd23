import { type Value, valueAt } from "../../model/json.ts";
import { oneOf } from "../../model/runners/options.ts";
import { steersTheRunner } from "../../registry/variables.ts";

/*
 * VS Code prompts for each `${input:id}`. Other agents do not, so a variable stands in for the answer.
 */

/* What systems, shells and CI set by themselves, beside the variables of runners. */
const SYSTEMS_PREFIX = /^(?:lc|ssh|term|bash|zsh|dbus|wsl|processor|session|vscode|claude_code)_/;
const isSystemsName = oneOf(`user username userdomain logname uid euid gid groups name host hostname hosttype
  computername logonserver os ostype machtype pwd oldpwd cdpath manpath infopath tmp temp tmpdir lang language tz
  term colorterm terminal display wayland_display desktop_session editor visual pager browser mail prompt ps1
  columns lines shlvl random seconds ifs env ci no_proxy appdata localappdata homedrive homepath public windir
  systemroot systemdrive programdata programfiles sessionname onedrive virtual_env java_home`);

function isTakenBySystem(variable: string): boolean {
  const name = variable.toLowerCase();
  return isSystemsName(name) || SYSTEMS_PREFIX.test(name) || steersTheRunner(name);
}

function nameFor(id: string): string {
  const name = id
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .replace(/^\d/, "_$&")
    .toUpperCase();
  return isTakenBySystem(name) ? `MCP_INPUT_${name}` : name;
}

/** The variable for an input, with its default. Two inputs, such as `api-key` and `apiKey`, never share one. */
export function variableFor(id: string, inputs: readonly Value[]): { name: string; fallback?: string } {
  const ids = inputs.map((input) => String(valueAt(input, ["id"])));
  const plain = nameFor(id);
  const place = ids.filter((other) => nameFor(other) === plain).indexOf(id);
  const name = place > 0 ? `${plain}_${place + 1}` : plain;

  const input = inputs[ids.indexOf(id)];
  const fallback = valueAt(input, ["default"]);
  // A password's default is a secret, whatever it looks like.
  if (valueAt(input, ["password"]) || typeof fallback !== "string") return { name };
  return /^[^}]+$/.test(fallback) ? { name, fallback } : { name };
}
