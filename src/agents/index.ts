import type { Agent } from "./agent.ts";
import { antigravity } from "./antigravity.ts";
import { claude } from "./claude/index.ts";
import { claudeDesktop } from "./claude-desktop.ts";
import { cline } from "./cline.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { cursor } from "./cursor/index.ts";
import { droid } from "./droid/index.ts";
import { gemini } from "./gemini/index.ts";
import { kilo } from "./kilo/index.ts";
import { kiro } from "./kiro.ts";
import { opencode } from "./opencode/index.ts";
import { qwen } from "./qwen/index.ts";
import { vscode } from "./vscode/index.ts";
import { zed } from "./zed/index.ts";

export const AGENTS: readonly Agent[] = [
  claude,
  gemini,
  codex,
  claudeDesktop,
  cursor,
  kiro,
  antigravity,
  copilot,
  qwen,
  droid,
  cline,
  opencode,
  kilo,
  vscode,
  zed,
];
