import { expect, test } from "vitest";
import { awaitsTrust, filterInEffect } from "../../src/agents/entry.ts";
import { UserError } from "../../src/model/errors.ts";
import { planAdd } from "../../src/operations/add.ts";
import { planPin } from "../../src/operations/pin.ts";
import { planRename } from "../../src/operations/rename.ts";
import { planSwitch } from "../../src/operations/switch.ts";
import { planSync } from "../../src/sync/plan.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent, apply } from "../support/configs.ts";
import { picker } from "../support/picker.ts";
import { sandbox } from "../support/sandbox.ts";

/* A project selects some agents and holds a server back in random ways. Then the server gets another name. */

const SEED = Number(process.env.FUZZ_SEED ?? 2027);
const STORIES = Number(process.env.RENAME_STORIES ?? 40);
const IDS = ["claude", "gemini", "codex", "copilot", "qwen", "opencode", "kilo"];
const SERVER = { transport: "stdio", command: ["node"], args: [], env: new Map(), excludeTools: [] };
const FILES = [
  ".mcp.json",
  ".gemini/settings.json",
  ".codex/config.toml",
  ".qwen/settings.json",
  "opencode.json",
  "kilo.json",
];
const ENTRY_KEY = /(?<=servers\.)old\b|(?<=")old(?=": \{\s*"(?:type|command))/;

/** What people write by hand: the file, and what it gains. */
const RULES = [
  [".claude/settings.json", { permissions: { deny: ["mcp__old__a"] } }],
  [".claude/settings.local.json", { permissions: { deny: ["mcp__old__b"] } }],
  [".claude/settings.local.json", { permissions: { deny: ["mcp__old"] } }],
  [".claude/settings.json", { permissions: { deny: ["mcp__old"] } }],
  ["~/.gemini/settings.json", { tools: { exclude: ["mcp_old_c"] } }],
  ["~/.qwen/settings.json", { permissions: { deny: ["mcp__old__d"] } }],
  ["~/.config/opencode/opencode.json", { permission: { old_e: "deny" } }],
  [".kilo/kilo.json", { permission: { old_f: "deny" } }],
  [".github/copilot/settings.json", { disabledMcpServers: ["old"] }],
];

const sync = (box) => apply(box, (view) => planSync(view, { scope: "project" }));

/** A command may refuse, as for an agent that lacks the server. */
const attempt = (box, plan) =>
  apply(box, plan).catch((error) => {
    if (!(error instanceof UserError)) throw error;
  });

/** For each agent, selected or not, the hidden tools of each server that it would start. */
function running(box) {
  const view = new Workspace(box.host);
  const hiddenIn = (id) =>
    ["old", "new"]
      .flatMap((name) => view.entries(name, { agents: [agent(id)] }))
      .filter((entry) => entry.server && (entry.state === "active" || awaitsTrust(entry)))
      .map((entry) => filterInEffect(entry).excludeTools);
  return Object.fromEntries(IDS.map((id) => [id, hiddenIn(id)]));
}

async function holdBack(box, pick, selected, log) {
  const way = pick(["switch", "switch", "rule", "rule", "pin", "Kilo's switch"]);
  if (way === "switch") {
    const id = pick(IDS);
    log.push(`disable -a ${id}`);
    await attempt(box, (view) => planSwitch(view, "old", { agents: [agent(id)] }, false));
  } else if (way === "pin") {
    const ids = [...new Set([pick(selected), pick(selected)])];
    log.push(`pin -a ${ids}`);
    await attempt(box, (view) => planPin(view, "old", { agents: ids.map(agent) }));
  } else if (way === "rule" || (box.exists("opencode.json") && box.data("opencode.json").mcp?.old)) {
    const [file, data] =
      way === "rule" ? pick(RULES) : [".kilo/kilo.json", { mcp: { old: { enabled: false } } }];
    log.push(`${file}: ${JSON.stringify(data)}`);
    box.write(file, { ...(box.exists(file) && box.data(file)), ...data });
  }
}

async function rename(box, pick, log) {
  const holders = FILES.filter((file) => box.exists(file) && ENTRY_KEY.test(box.read(file)));
  const edited = pick([[], holders, [pick(holders)], [pick(holders)]]);
  log.push(edited.length > 0 ? `rename by hand in ${edited}, and sync` : "rename");
  for (const file of edited) box.write(file, box.read(file).replace(ENTRY_KEY, "new"));
  return edited.length > 0 ? sync(box) : apply(box, (view) => planRename(view, "old", "new", {}));
}

test.each(Array.from({ length: STORIES }, (_, index) => SEED * 1000 + index))(
  "a rename starts the server nowhere new and shows no hidden tool, in story %i",
  async (seed) => {
    const pick = picker(seed);
    const selected = [...new Set(Array.from({ length: pick([1, 3, 5, 12]) }, () => pick(IDS)))];
    const box = sandbox({ ".mcpctl.json": { agents: selected } });
    const log = [`select ${selected}`];
    const addition = { name: "old", server: SERVER, serverFor: () => SERVER };
    await apply(box, (view) => planAdd(view, [addition], { scope: "project" }));
    for (let count = pick([1, 2, 3]); count > 0; count--) await holdBack(box, pick, selected, log);
    await sync(box);
    const before = running(box);

    const { skipped, conflicts } = await rename(box, pick, log);
    const after = running(box);
    const check = (value, rule) => expect(value, `${rule}, after\n${log.join("\n")}\n`);
    check([...skipped.filter(({ isExpected }) => !isExpected), ...conflicts], "it goes through").toEqual([]);
    for (const id of IDS) {
      check(after[id].length, `${id} starts it as often as before`).toBe(before[id].length);
      check(after[id].flat(), `${id} hides what it hid`).toEqual(expect.arrayContaining(before[id].flat()));
      check(after[id].flat().includes("*"), `${id} keeps some tools`).toBe(before[id].flat().includes("*"));
    }
    check((await sync(box)).changes, "another sync writes nothing").toEqual([]);
  },
);
