import { oneOf } from "../model/runners/options.ts";
import { VARIABLE_NAME } from "../model/template.ts";
import type { FieldReader } from "./fields.ts";
import { isInput, type Pattern, Unusable } from "./recipe.ts";
import type { Field } from "./record.ts";

const IS_VARIABLE = new RegExp(`^${VARIABLE_NAME}$`);
/* These variables would change what the runner fetches or runs, as one of its options would. */
const RUNNERS_PREFIX =
  /^(?:npm_config|node_tls|uv|pip|docker|nuget|dotnet|ld|dyld|xdg|openssl|ssl_cert|git_config|git_ssh|mcpctl)_/;
const isRunnersName = oneOf(`node_options node_path node_extra_ca_certs pythonpath pythonhome pythonstartup
  pythonuserbase http_proxy https_proxy all_proxy path pathext home userprofile shell comspec bash_env git_ssh`);

function steersTheRunner(name: string): boolean {
  return RUNNERS_PREFIX.test(name.toLowerCase()) || isRunnersName(name.toLowerCase());
}

/** The variables that a package needs, but for those that the user sets. */
export function variablesOf(fields: readonly Field[], reader: FieldReader): Map<string, Pattern> {
  const env = new Map<string, Pattern>();
  for (const field of fields) {
    const name = field.name ?? "";
    const value = reader.given.variables.includes(name) ? undefined : reader.value(field, name);
    if (!value) continue;
    if (!IS_VARIABLE.test(name)) throw new Unusable(`"${name}" is not the name of a variable`);
    if (steersTheRunner(name)) throw new Unusable(`it sets ${name}, which steers the runner itself`);
    const [only = ""] = value;
    env.set(name, value.length === 1 && isInput(only) ? [{ ...only, variable: name }] : value);
  }
  return env;
}
