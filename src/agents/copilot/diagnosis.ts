import { mergeVariables } from "../../model/environment.ts";
import { valueAt } from "../../model/json.ts";
import { formatReference, type Template } from "../../model/template.ts";
import { sentence } from "../../model/words.ts";
import type { Context } from "../configuration.ts";
import type { AgentView, Diagnosis, NamingKey, Rule, Runtime } from "../diagnosis.ts";
import { fill, keeping, lookUp } from "../environment.ts";
import { textSyntax } from "../kit/references.ts";
import { personalSwitchesIn } from "../personal-switches.ts";
import type { CopilotConfiguration } from "./configuration.ts";
import { DISABLED } from "./consent.ts";
import { BUILT_IN_SERVER } from "./hooks.ts";
import { REFERENCE_FORMS } from "./text.ts";
import { WITHHELD, withheldFrom } from "./withheld.ts";

const SHORTEST_STARTUP_MS = 60_000;

function runtime({ host }: Context): Runtime {
  const passed = keeping(host.env, (name) => !WITHHELD.test(name) && !name.startsWith("COPILOT_PROVIDER_"));
  const inherited = mergeVariables(host, passed);
  const { parse } = textSyntax(REFERENCE_FORMS);
  const filled = (value: Template, own?: (name: string) => string | undefined): string =>
    fill(
      value,
      (reference) =>
        own?.(reference.variable) ??
        lookUp(inherited, reference.variable) ??
        reference.fallback ??
        formatReference(reference),
    );
  const expand: Runtime["expand"] = ({ field, key = "", value }, raw) => {
    const inEnv = (name: string, meant?: Template): string | undefined => {
      const written = valueAt(raw, ["env", name]);
      if (typeof written !== "string") return undefined;
      return lookUp(inherited, written) ?? filled(meant ?? parse(written));
    };
    if (field === "env") return inEnv(key, value) ?? filled(value);
    // In an argument, the entry's own variables come before the shell's.
    return filled(value, field === "args" ? inEnv : undefined);
  };
  return {
    variables: mergeVariables(host, host.env),
    variablesFrom: "this shell",
    inherited,
    expand,
    startupLimit: ({ toolTimeoutMs = 0 }) => ({
      ms: Math.max(toolTimeoutMs, SHORTEST_STARTUP_MS),
      setting: '"timeout", in milliseconds',
    }),
  };
}

const WITHHELD_VARIABLE: Rule = {
  id: "copilot-withheld-variable",
  severity: "error",
  summary: "A reference to a credential that Copilot CLI keeps from its servers.",
  *server(server) {
    const cause = withheldFrom(server);
    if (cause) yield { message: sentence(cause), hint: "`mcpctl secret set NAME` stores a secret." };
  },
};

/** Only those of this project: the user's own list serves other projects too. */
function offSwitches({ configuration }: AgentView<CopilotConfiguration>): NamingKey[] {
  return configuration.consent.settings
    .filter(({ scope }) => scope === "local")
    .flatMap((settings) => personalSwitchesIn(settings, DISABLED))
    .filter(({ name }) => name !== BUILT_IN_SERVER);
}

export function refineDiagnosis(declared: Diagnosis): Diagnosis<CopilotConfiguration> {
  return {
    ...declared,
    runtime,
    trustsFolder: (_context, { consent }) => consent.isTrusted,
    mentions: offSwitches,
    whenInvalid: "skips it",
    rules: [WITHHELD_VARIABLE],
  };
}
