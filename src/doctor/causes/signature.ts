import type { Fault } from "../../agents/diagnosis.ts";
import { type ContainerRun, containerRunOf } from "../../model/runners/containers.ts";
import { type PackageRun, packageRunOf } from "../../model/runners/packages.ts";
import { type CommandLine, commandLineOf } from "../../model/runners/words.ts";
import type { Failure, FailureKind, Output } from "../../probe/result.ts";
import type { LiveRule } from "../live-rules.ts";
import type { Trial } from "../request.ts";

/** All that is known of one failed probe. */
export interface Evidence extends Trial {
  readonly result: Trial["result"] & Failure & Output;
  /** The trials that differ from this one only in what they inherit. */
  readonly peers: readonly Trial[];
  /** What the server printed besides MCP, masked. */
  readonly said: string;
  /** As the entry has it. The launch has its references filled in, so it must not be quoted. */
  readonly line?: CommandLine;
  readonly packageRun?: PackageRun;
  readonly container?: ContainerRun;
}

/** What a signature has to say. Without a message, the probe's own description stands. */
export type Explanation = Partial<Fault> & Pick<Fault, "hint">;

/** One cause of a failed probe, and how to know it. */
export interface Signature {
  readonly rule: LiveRule;
  /** The ways in which the probe may have failed. Unset means any. */
  readonly kinds?: readonly FailureKind[];
  /** What the server must have printed. Its groups are given to `explain`. */
  readonly says?: RegExp;
  /** A function returns nothing if a closer look rules the cause out. */
  readonly explain: Explanation | ((evidence: Evidence, ...groups: string[]) => Explanation | undefined);
}

export function evidenceOf(trial: Trial, result: Failure & Output, peers: readonly Trial[]): Evidence {
  const { server } = trial.entry;
  const line = server?.transport === "stdio" ? commandLineOf(server) : undefined;
  return {
    ...trial,
    result: { ...result, ok: false },
    peers,
    said: [...result.junk, result.stderr].join("\n"),
    line,
    packageRun: line && packageRunOf(line),
    container: line && containerRunOf(line),
  };
}

/** What the runner fetches, to name in a sentence. */
export function fetched({ packageRun, container }: Evidence): string {
  if (container) return container.image?.text ?? "the image";
  return packageRun?.package ? packageRun.spec.text : "the package";
}

/** What helps in this agent if a server is only slow. Agents with the same setting share the sentence. */
export function ifOnlySlow({ view: { agent }, limit }: Evidence): string {
  return limit.agentsMs
    ? `${agent.title} waits ${limit.agentsMs / 1000} s, so a server that is only slow works there.`
    : `${agent.title} waits longer if you raise ${limit.setting}.`;
}
