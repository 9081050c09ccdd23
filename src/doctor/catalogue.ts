import type { RuleInfo } from "../agents/diagnosis.ts";
import { AGENTS } from "../agents/index.ts";
import { BRIDGE_RULES } from "./bridge.ts";
import { DRIFT } from "./drift.ts";
import { COMMON_RULES } from "./examine.ts";
import { LEFT_BEHIND } from "./left-behind.ts";
import { liveRules } from "./live-rules.ts";
import { UNSELECTED_READER } from "./loose-readers.ts";
import { SECRET_UNSET } from "./secrets.ts";
import { SLOW_NPX } from "./slow-npx.ts";

export async function allRules(): Promise<RuleInfo[]> {
  const own = await Promise.all(AGENTS.map(async (agent) => (await agent.diagnosis()).diagnosis.rules ?? []));
  return [
    ...COMMON_RULES,
    SECRET_UNSET,
    DRIFT,
    LEFT_BEHIND,
    UNSELECTED_READER,
    ...Object.values(BRIDGE_RULES),
    ...new Set(own.flat()),
    ...liveRules(),
    SLOW_NPX,
  ];
}
