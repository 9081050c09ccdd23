import { lookUp } from "../../agents/environment.ts";
import { variableOptions } from "../../model/runners/containers.ts";
import { isSecretName } from "../../model/secrets.ts";
import { listOf, sentence } from "../../model/words.ts";
import type { Trial } from "../request.ts";
import { DISPLAY_VARIABLES, forwardingHint } from "../rules/forwarding.ts";
import { ENGINE_UNREACHABLE } from "./containers.ts";
import { REGISTRY_UNREACHABLE } from "./packages.ts";
import { NO_DISPLAY } from "./servers.ts";
import type { Evidence, Explanation } from "./signature.ts";

/** Shells, terminals and desktops set these for themselves, and no server depends on them. */
const INCIDENTAL =
  /^(?:_|(?:OLD)?PWD|SHLVL|HOSTNAME|MAIL|EDITOR|PAGER|LESS\w*|LS_COLORS|(?:COLOR)?TERM\w*|TMUX\w*|LC_\w+|PS\d|SSH_(?:CLIENT|CONNECTION|TTY)|XDG_SESSION\w+)$/;
const PROXY = /^(?:https?|all|no)_proxy$/i;
const REGISTRY = /^(?:npm_config_(?:registry|userconfig|\w*proxy)|NPM_TOKEN|(?:UV|PIP)_\w*INDEX\w*)$/i;

/** Variables that a server needs without naming them, and what it says when it lacks them. */
const FAMILIES: readonly (readonly [names: RegExp, symptom: RegExp])[] = [
  [/^(?:DOCKER_\w+|CONTAINER_HOST|XDG_RUNTIME_DIR)$/, ENGINE_UNREACHABLE],
  [/_CA_(?:CERTS|BUNDLE)$|^SSL_CERT_|^UV_(?:NATIVE_TLS|SYSTEM_CERTS)$/, /certificate/i],
  [PROXY, REGISTRY_UNREACHABLE],
  [PROXY, /network|fetch failed|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|timed out|name resolution/i],
  [REGISTRY, /^npm (?:error|ERR!) code E40|package\s+registry/m],
  [REGISTRY, REGISTRY_UNREACHABLE],
  [/^PYTHONPATH$/, /No module named/],
  [DISPLAY_VARIABLES, NO_DISPLAY],
  [/^SSH_AUTH_SOCK$/, /publickey/],
];
const FEW = 3;

const VARIABLE = "([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)";
const ASKS_FOR_VARIABLE = [
  `\\b${VARIABLE}\\b\\W*(?:env\\w* var\\w* )?(?:is |was )?(?:required|not (?:set|found|provided|defined|configured)|missing|must be|empty|unset|undefined|Field required)`,
  `\\b(?:[Mm]issing|[Ss]et|[Pp]rovide|[Ee]xport|No|[Rr]equires|or use)(?: the| required| env\\w*| var\\w*)*:? \\W?${VARIABLE}\\b`,
  `KeyError: '${VARIABLE}'`,
  // A name of one word is known only by what it is called.
  "[Ee]nv\\w* var\\w* \\W?([A-Z][A-Z0-9]{2,})\\W? (?:is )?(?:required|not |missing|must )",
  "\\b([A-Z][A-Z0-9]{2,})\\W? env\\w* var\\w* (?:is )?(?:required|not |missing|must )",
];

function mentions({ result }: Trial, variable: string): boolean {
  return !result.ok && !!result.stderr.match(/\b[A-Z][A-Z0-9_]{3,}\b/g)?.some((word) => word === variable);
}

/** Of the variables that a working agent passes on in addition, those that are likely to matter. */
function likeliest(missing: readonly string[]): readonly string[] {
  const candidates = missing.filter((name) => !INCIDENTAL.test(name));
  if (candidates.length <= FEW) return candidates;
  const choices = [
    candidates.filter((name) => PROXY.test(name) || REGISTRY.test(name)),
    candidates.filter(isSecretName),
    candidates.filter((name) => FAMILIES.some(([names]) => names.test(name))),
  ];
  return choices.find((names) => names.length > 0) ?? candidates;
}

/** A download that cannot get past a firewall hangs in silence. So does npm while it retries a certificate. */
function stallsDownload({ result, packageRun, said }: Evidence, lacking: string): boolean {
  if (result.kind !== "timeout" || !packageRun || said.trim()) return false;
  return PROXY.test(lacking) || (packageRun.ecosystem === "npm" && lacking === "NODE_EXTRA_CA_CERTS");
}

/** Blames a variable that the agent withholds, if the server's words point at one or it works in an agent that has more. */
export function withheld(evidence: Evidence): Explanation | undefined {
  const { env, view, peers, said, launch } = evidence;
  if (launch.transport !== "stdio") return undefined;
  const works = peers.find((peer) => peer.result.ok);
  const missing = [...(works?.env.keys() ?? Object.keys(view.context.host.env))].filter(
    (name) => !env.has(name),
  );
  // A server that says the same word where it has the variable is not asking for it.
  const named = missing.filter(
    (name) => mentions(evidence, name) && !peers.some((peer) => peer.env.has(name) && mentions(peer, name)),
  );
  const fitsSymptoms = (name: string): boolean =>
    stallsDownload(evidence, name) ||
    FAMILIES.some(([names, symptom]) => names.test(name) && symptom.test(said));
  const implied = missing.filter(
    (name) =>
      fitsSymptoms(name) &&
      (works || (name !== "XDG_RUNTIME_DIR" && !peers.some((peer) => peer.env.has(name)))),
  );
  const suspects = [named, implied, works ? likeliest(missing) : []].find((names) => names.length > 0);
  if (!suspects) return undefined;

  const sign = named.length > 0 ? "asks for" : "seems to need";
  // Whether a server may have a variable is for the user to say, so there is no fix.
  return {
    message: works
      ? `It works in ${works.view.agent.title}, but fails with less of this shell's environment.`
      : `It fails, and ${sign} a variable that this shell has.`,
    effect: `${view.agent.title} withholds ${listOf(suspects)}.`,
    hint: forwardingHint(view, suspects),
  };
}

function variableAskedFor({ said }: Evidence): string | undefined {
  return ASKS_FOR_VARIABLE.map((pattern) => said.match(pattern)?.[1]).find(Boolean);
}

/** No agent can help a container that is not told to take the variable. */
export function keptFromContainer(evidence: Evidence): Explanation | undefined {
  const { container } = evidence;
  const name = variableAskedFor(evidence);
  if (!name || !container || variableOptions(container).some((text) => text.split("=")[0] === name))
    return undefined;
  return {
    message: `It asks for ${name}, which its container is not given.`,
    hint: `Add -e ${name} before the image, and set ${name} in the server's variables.`,
    variables: [name],
  };
}

export function unsetVariable(evidence: Evidence): Explanation | undefined {
  const name = variableAskedFor(evidence);
  if (!name || evidence.launch.transport !== "stdio" || lookUp(evidence.launch.env, name)) return undefined;
  return {
    message: `${sentence(evidence.result.detail)} It asks for ${name}, which is not set.`,
    hint: `Set ${name} in the server's variables.`,
    variables: [name],
  };
}
