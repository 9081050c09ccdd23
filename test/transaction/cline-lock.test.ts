import { readdirSync, rmSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { acquireAgentLock } from "../../src/transaction/agent-lock.ts";
import { sandbox } from "../support/sandbox.ts";

const FILE = "~/cline/any-name.json";
const LOCK = `${FILE}.lock`;

const add = (box) =>
  box.mcpctl("add s -a cline -- node", { env: { CLINE_MCP_SETTINGS_PATH: box.path(FILE) } });

test("a write waits for Cline's lock, and keeps what Cline wrote meanwhile", async () => {
  const box = sandbox({ [FILE]: {}, [`${LOCK}/owner.1`]: "" });
  const adding = add(box);
  await sleep(1500);
  box.write(FILE, { mcpServers: { theirs: { command: "node" } } });
  rmSync(box.path(`${LOCK}/owner.1`));
  await adding;
  expect(Object.keys(box.data(FILE).mcpServers)).toEqual(["theirs", "s"]);
});

test("an undo takes the lock in Cline's way too", async () => {
  const box = sandbox({ [FILE]: {} });
  await add(box);
  box.write(`${LOCK}/owner.1`, "");
  utimesSync(box.path(LOCK), 1, 1);
  expect((await box.mcpctl("undo --yes")).code).toBe(0);
  expect([box.data(FILE), readdirSync(box.path("~/cline"))]).toEqual([{}, ["any-name.json"]]);
});

test.each([
  ["a stale lock of Cline's", LOCK, "owner.1", -11_000],
  ["the lock of a killed mcpctl", LOCK, "owner.mcpctl", 3_600_000],
  ["the lock that a killed mcpctl was about to take", `${LOCK}.mcpctl`, "owner.mcpctl", 0],
])("%s is cleared", async (_case, directory, owner, offsetMs) => {
  const box = sandbox({ [FILE]: {}, [`${directory}/${owner}`]: "" });
  const time = new Date(Date.now() + offsetMs);
  utimesSync(box.path(directory), time, time);
  expect((await add(box)).code).toBe(0);
  expect(readdirSync(box.path("~/cline"))).toEqual(["any-name.json"]);
});

test("a lock that Cline has taken over is no longer held, and stays Cline's", async () => {
  const box = sandbox({ [FILE]: {} });
  const lock = await acquireAgentLock({ path: box.path(FILE), lockHasOwner: true });
  expect(lock.isHeld()).toBe(true);
  rmSync(box.path(LOCK), { recursive: true });
  box.write(`${LOCK}/owner.1`, "");
  expect(lock.isHeld()).toBe(false);
  await lock.release();
  expect(readdirSync(box.path(LOCK))).toEqual(["owner.1"]);
});
