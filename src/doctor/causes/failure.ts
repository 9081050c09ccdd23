import { sentence } from "../../model/words.ts";
import type { Failure, FailureKind, Output } from "../../probe/result.ts";
import type { LiveRule, Verdict } from "../live-rules.ts";
import type { Trial } from "../request.ts";
import { startsAtHome } from "../view.ts";
import { CONNECTION_SIGNATURES } from "./connection.ts";
import { CONTAINER_SIGNATURES } from "./containers.ts";
import { NPM_FAILURE, PACKAGE_SIGNATURES } from "./packages.ts";
import { REMOTE_SIGNATURES } from "./remote.ts";
import { MISSING_NODE_MODULE, RUNTIME_SIGNATURES } from "./runtimes.ts";
import { SERVER_SIGNATURES, VAGUE_SIGNATURES } from "./servers.ts";
import { type Evidence, type Explanation, evidenceOf, ifOnlySlow, type Signature } from "./signature.ts";
import { keptFromContainer, unsetVariable, withheld } from "./variables.ts";

const STDERR_LINES = 8;
/** npm ends every failure with lines that would push its cause out of view. */
const NOISE =
  /^npm (?:error|ERR!)(?: \d+)?(?:$| +(?:at |A complete log|Note that you can|tarball, folder))|^npm notice/;

/** The first that fits is the cause, so one that would bring others about stands before them. */
const SIGNATURES: readonly Signature[] = [
  ...CONNECTION_SIGNATURES,
  ...REMOTE_SIGNATURES,
  { rule: "server-crashed", explain: keptFromContainer },
  { rule: "variable-withheld", explain: withheld },
  ...RUNTIME_SIGNATURES,
  ...CONTAINER_SIGNATURES,
  ...PACKAGE_SIGNATURES,
  MISSING_NODE_MODULE,
  ...SERVER_SIGNATURES,
  { rule: "server-crashed", kinds: ["crashed"], explain: unsetVariable },
  ...VAGUE_SIGNATURES,
  NPM_FAILURE,
];

const CHECK_COMMAND = ["start-failed", "Correct the entry."] as const;
const CHECK_SERVER = ["protocol-error", "Check that the entry names an MCP server, and update it."] as const;
const CHECK_ADDRESS = ["server-unreachable", "Check the URL, and that the server is running."] as const;

/** What is said when no signature fits. */
const LAST_RESORTS: Readonly<Record<FailureKind, readonly [LiveRule, hint: string]>> = {
  "command-not-found": ["start-failed", "Check the command, and a script's #! line."],
  "cwd-not-found": CHECK_COMMAND,
  "not-executable": CHECK_COMMAND,
  invalid: CHECK_COMMAND,
  crashed: ["server-crashed", "Check its arguments and environment."],
  junk: ["stdout-junk", "Check its arguments: it may need one to serve MCP on stdio."],
  timeout: ["server-timeout", "Check that it serves MCP and waits for no input."],
  flood: CHECK_SERVER,
  protocol: CHECK_SERVER,
  tool: CHECK_SERVER,
  http: ["protocol-error", "Check the URL's path, which often ends in /mcp."],
  "web-page": [
    "protocol-error",
    "Check the URL's path. If a sign-in page guards the server, send the gateway's token in a header: no agent can fill in a page.",
  ],
  refused: CHECK_ADDRESS,
  dns: CHECK_ADDRESS,
  tls: ["tls-failed", "Check the URL, and the names and dates in the server's certificate."],
  unauthorized: ["credentials-rejected", "Check the token or key in its headers."],
  "wrong-transport": ["wrong-transport", "Change the entry's transport."],
};

function tryOn(evidence: Evidence, { kinds, says, explain }: Signature): Explanation | undefined {
  if (kinds && !kinds.includes(evidence.result.kind)) return undefined;
  const match = says ? says.exec(evidence.said) : [];
  if (!match) return undefined;
  // Only the groups of the alternative that matched have a value.
  const groups = match.slice(1).filter((group) => group !== undefined);
  return typeof explain === "function" ? explain(evidence, ...groups) : explain;
}

function causeOf(evidence: Evidence): readonly [LiveRule, Explanation] {
  for (const signature of SIGNATURES) {
    const explanation = tryOn(evidence, signature);
    if (explanation) return [signature.rule, explanation];
  }
  const { result } = evidence;
  const [rule, hint] = LAST_RESORTS[result.kind];
  const effect = result.kind === "timeout" ? ifOnlySlow(evidence) : undefined;
  return [rule, { hint, effect }];
}

/** Names the cause of a failed probe. `peers` are the trials that differ from this one only in what they inherit. */
export function failure(trial: Trial, result: Failure & Output, peers: readonly Trial[]): Verdict {
  const [rule, explanation] = causeOf(evidenceOf(trial, result, peers));
  const said = result.stderr.split("\n").filter((line) => line.trim() && !NOISE.test(line));
  const place =
    result.kind === "crashed" && startsAtHome(trial.entry, trial.view)
      ? "It was started in your home directory, since no agent trusts this one."
      : undefined;
  return [
    rule,
    {
      message: sentence(result.detail),
      output: [...result.junk, ...said.slice(-STDERR_LINES)],
      ...explanation,
      effect: explanation.effect ?? place,
    },
  ];
}
