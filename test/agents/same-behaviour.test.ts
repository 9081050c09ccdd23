import { describe, expect, test } from "vitest";
import { REAL_AGENTS } from "../support/agents.ts";
import { AGENT_IDS, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";
import { recorder, recording, remoteRecorder } from "../support/servers.ts";

const env = { REGION: "eu west", MY_TOKEN: "t0ken" };
const ARGS = ["two words", `"double" 'single'`, "", "back\\slash", "é世", "1.10"];

/** One meaning, as a user of each agent would write it. */
function nativeEntries(box, url) {
  const stdio = (...args) => recorder(box, "local", [...ARGS, ...args]);
  const literal = { TEXT: `a "b" c`, EMPTY: "" };
  return {
    claude: {
      local: { ...stdio("pa$word"), env: { ...literal, PRICE: "pa$word", MY_TOKEN: "${MY_TOKEN}" } },
      remote: {
        type: "http",
        url,
        headers: { Authorization: "Bearer ${MY_TOKEN}", "X-Region": "${REGION}", "X-Price": "pa$word" },
      },
    },
    gemini: {
      local: {
        ...stdio("pa${UNSET:-$}word"),
        env: { ...literal, PRICE: "pa\\$word", MY_TOKEN: "$MY_TOKEN" },
      },
      remote: {
        httpUrl: url,
        headers: { Authorization: "Bearer $MY_TOKEN", "X-Region": "$REGION", "X-Price": "pa\\$word" },
      },
    },
    codex: {
      local: { ...stdio("pa$word"), env: { ...literal, PRICE: "pa$word" }, env_vars: ["MY_TOKEN"] },
      remote: {
        url,
        bearer_token_env_var: "MY_TOKEN",
        env_http_headers: { "X-Region": "REGION" },
        http_headers: { "X-Price": "pa$word" },
      },
    },
  };
}

describe.each(AGENT_IDS)("a server written for %s", (source) => {
  test("gets the same arguments, environment and headers from every real agent after a sync", async () => {
    const box = sandbox();
    const remote = await remoteRecorder();
    setServers(box, source, nativeEntries(box, remote.http)[source]);
    expect(await box.json("sync")).toMatchObject({ code: 0, skipped: [], changes: { length: 4 } });
    expect((await box.json("list")).servers.filter(({ launcher }) => launcher)).toEqual([]);

    for (const id of AGENT_IDS) {
      box.write("../local.json", {});
      remote.requests.length = 0;
      REAL_AGENTS[id].trust(box);
      // A word that Gemini would put in place of an unprotected `$word`.
      const states = await REAL_AGENTS[id].list(box, {
        env: id === source ? env : { ...env, word: "WRONG" },
      });

      expect(states, id).toEqual({ local: "connected", remote: "connected" });
      expect(recording(box, "local").args, id).toEqual([...ARGS, "pa$word"]);
      expect(recording(box, "local").env, id).toMatchObject({
        TEXT: `a "b" c`,
        EMPTY: "",
        PRICE: "pa$word",
        MY_TOKEN: "t0ken",
      });
      expect(remote.requests.findLast(({ method }) => method === "POST").headers, id).toMatchObject({
        authorization: "Bearer t0ken",
        "x-region": "eu west",
        "x-price": "pa$word",
      });
    }
  });
});

test("excluded tools are hidden from the model in every real agent", async () => {
  const box = sandbox();
  setServers(box, "gemini", { s: { ...recorder(box), excludeTools: ["delete", "files.search"] } });
  expect((await box.mcpctl("sync")).code).toBe(0);
  for (const real of Object.values(REAL_AGENTS)) {
    real.trust(box);
    expect(await real.tools(box)).toEqual(["read", "write"].map((tool) => real.toolName("s", tool)));
  }
});

test.each(["user", "local"])("the real agents load what is added in %s scope", async (scope) => {
  const box = sandbox();
  const { command, args } = recorder(box);
  expect((await box.mcpctl(["add", "s", "-s", scope, "--", command, ...args])).code).toBe(0);
  for (const id of scope === "local" ? ["claude"] : AGENT_IDS) {
    REAL_AGENTS[id].trust(box);
    expect(await REAL_AGENTS[id].list(box), id).toEqual({ s: "connected" });
  }
});
