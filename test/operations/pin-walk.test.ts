import { expect, test } from "vitest";
import { awaitsTrust, isOff } from "../../src/agents/entry.ts";
import { UserError } from "../../src/model/errors.ts";
import { planAdd } from "../../src/operations/add.ts";
import { planMove } from "../../src/operations/move.ts";
import { planPin, planUnpin } from "../../src/operations/pin.ts";
import { planRemove } from "../../src/operations/remove.ts";
import { planRename } from "../../src/operations/rename.ts";
import { planSwitch } from "../../src/operations/switch.ts";
import { planSync } from "../../src/sync/plan.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { agent, apply } from "../support/configs.ts";
import { picker } from "../support/picker.ts";
import { sandbox } from "../support/sandbox.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 2027);
const WALKS = Number(process.env.PIN_WALKS ?? 12);
const STEPS = 14;
const IDS = ["claude", "copilot", "qwen", "codex", "opencode", "kilo"];
const SCOPES = ["project", "user"];
const SERVER = { transport: "stdio", command: ["node"], args: [], env: new Map(), excludeTools: [] };

const sync = (view) => planSync(view, { startsUserScope: true });

/** The first sync stays in memory, so that the walk goes on from what the command left. */
function secondSync(box) {
  const view = new Workspace(box.host);
  const { changes, bookkeeping } = sync(view);
  return sync(view.after([...changes.flatMap(({ edits }) => edits), ...bookkeeping]));
}

/** One command at random, about the walk's only server. */
function commandFor(pick, name, scope) {
  const ids = [
    ...new Set(Array.from({ length: pick([1, 1, 2, 3]) }, () => pick([...IDS, "opencode", "kilo"]))),
  ];
  const agents = ids.map(agent);
  const focus = pick([{}, { agents }]);
  const other = name === "a" ? "b" : "a";
  const to = scope === "user" ? "project" : "user";
  const plans = {
    add: (view) => planAdd(view, [{ name, server: SERVER, serverFor: () => SERVER }], { ...focus, scope }),
    pin: (view) => planPin(view, name, { agents }),
    unpin: (view) => planUnpin(view, name, undefined),
    remove: (view) => planRemove(view, name, { agents }),
    enable: (view) => planSwitch(view, name, focus, true),
    disable: (view) => planSwitch(view, name, focus, false),
    rename: (view) => planRename(view, name, other, {}),
    move: (view) => planMove(view, name, { to }),
    sync,
  };
  const verb = scope ? pick(["pin", "pin", "remove", "enable", ...Object.keys(plans)]) : "add";
  const isNarrowed = ["pin", "remove"].includes(verb) || (focus.agents && /add|able/.test(verb));
  const words = { rename: other, move: `--to ${to}` }[verb] ?? (isNarrowed ? `-a ${ids}` : "");
  return { verb, ids, plan: plans[verb], line: `${verb} ${name} ${words}` };
}

/** Where the server is, and what each agent makes of it. */
function look(box) {
  const view = new Workspace(box.host);
  const [name = "a"] = view.names();
  const entries = view.entries(name).filter(({ server }) => server);
  const scope = SCOPES.find((each) => entries.some(({ table }) => table.scope === each));
  const idsWith = (holds) =>
    IDS.filter((id) => entries.some((entry) => entry.agent.id === id && holds(entry)));
  const starting = idsWith((entry) => entry.state === "active" || awaitsTrust(entry));
  const pin = scope && view.settings(scope).pinOf(name);
  return {
    name,
    scope,
    starting,
    off: idsWith(isOff),
    pin: pin?.map(({ id }) => id),
    leaks: pin ? starting.filter((id) => !pin.includes(agent(id))) : [],
  };
}

/** The agents of which a command said that they have the server. */
function namedIn({ changes, skipped, notes }) {
  const rows = changes.filter(({ action }) => action !== "remove" && action !== "pin");
  const text = JSON.stringify([
    skipped.map(({ reason }) => reason),
    notes.filter((note) => / too/.test(note)),
  ]);
  return [
    ...rows.flatMap((change) => change.readers ?? change.agent),
    ...skipped.map((skip) => skip.agent),
    ...IDS.filter((id) => text.includes(agent(id).title)),
  ];
}

function switchOffInKilo(box, log) {
  const { name, scope, starting } = look(box);
  if (scope !== "project" || !starting.includes("kilo")) return;
  box.write(".kilo/kilo.json", { mcp: { [name]: { enabled: false } } });
  log.push("switch it off in .kilo/kilo.json");
}

async function step(box, pick, log) {
  if (pick([true, ...Array(11).fill(false)])) switchOffInKilo(box, log);
  const before = look(box);
  const { verb, ids, plan, line } = commandFor(pick, before.name, before.scope);
  log.push(line);
  const outcome = await apply(box, plan).catch((error) => {
    if (!(error instanceof UserError)) throw error;
  });
  const after = look(box);
  const check = (value, rule) => expect(value, `${rule}, after\n${log.join("\n")}\n`);
  if (!outcome || outcome.changes.length === 0)
    return check(after, "a refusal changes nothing").toEqual(before);

  if (verb === "pin") {
    const lacking = ids.filter((id) => ![...after.starting, ...after.off].includes(id));
    check(lacking, "each chosen agent has the server").toEqual([]);
  }
  if (verb !== "remove") check(after.scope, "a copy is left").toBeDefined();
  const excused = [...before.leaks, ...namedIn(outcome)];
  const unannounced = after.leaks.filter((id) => !excused.includes(id));
  check(unannounced, "an agent outside the pin does not start it unannounced").toEqual([]);
  // Claude and Copilot cannot be kept from each other's entry, nor OpenCode from Kilo's.
  const unkept = after.leaks.filter(
    (id) => ["qwen", "codex"].includes(id) || (id === "kilo" && after.pin.includes("opencode")),
  );
  check(unkept, "the pin holds wherever it can").toEqual([]);
  const stopped = before.starting.filter((id) => !after.starting.includes(id));
  const started = after.starting.filter((id) => !before.starting.includes(id));
  if (verb === "rename") check(started, "a rename starts it nowhere").toEqual([]);
  if (verb === "remove")
    check(
      stopped.filter((id) => !ids.includes(id)),
      "it stays in the other agents",
    ).toEqual([]);
  check(secondSync(box).changes, "a second sync writes nothing").toEqual([]);
}

test.each(Array.from({ length: WALKS }, (_, index) => SEED * 1000 + index))(
  "pins hold, and lose no server, through the random commands of walk %i",
  async (seed) => {
    const box = sandbox({
      ".mcpctl.json": { agents: IDS },
      "~/.config/mcpctl/settings.json": { agents: IDS },
    });
    const [pick, log] = [picker(seed), []];
    for (let count = 0; count < STEPS; count++) await step(box, pick, log);
  },
);
