import { REAL_AGENTS } from "../support/agents.ts";
import { fixture, sandbox } from "../support/sandbox.ts";

export const faulty = (...args) => ({ command: "node", args: [fixture("servers/faulty.mjs"), ...args] });

/** A project that all three agents trust. */
export function trustedSandbox(files) {
  const box = sandbox(files);
  for (const agent of Object.values(REAL_AGENTS)) agent.trust(box);
  return box;
}

/** An entry whose server appends a line to `starts` each time, runs `script`, and then serves. */
export function scripted(box, script = "") {
  const file = box.path(`../server-${Buffer.from(script).toString("hex").slice(-40)}.mjs`);
  box.write(
    file,
    `import { appendFileSync } from "node:fs";
     import { serve, tool } from ${JSON.stringify(fixture("servers/serve.mjs"))};
     appendFileSync(${JSON.stringify(box.path("../starts"))}, "+");
     const handlers = {};
     ${script}
     serve(handlers);`,
  );
  return { command: "node", args: [file] };
}

export const starts = (box) => (box.exists("../starts") ? box.read("../starts").length : 0);

/** Each finding as "severity rule agent", without the note that other agents have no copy. */
export const brief = ({ findings }) =>
  findings
    .filter(({ rule, severity }) => rule !== "drift" || severity !== "info")
    .map(({ severity, rule, agent }) => `${severity} ${rule} ${agent}`);
