import { expect, test } from "vitest";
import { setServers } from "../support/configs.ts";
import { gemini } from "../support/gemini.ts";
import { recorder, recording } from "../support/servers.ts";
import { trustedSandbox } from "./support.ts";

const GITHUB_TOKEN = `ghp_${"a1".repeat(18)}`;
const SHELL = {
  PLAIN: "1",
  NODE_EXTRA_CA_CERTS: "/dev/null",
  DATABASE_URL: "none",
  DESCRIPTION: "of a workflow",
  GIT_CONFIG_KEY_0: "user.name",
  npm_config_registry: "http://127.0.0.1:1/npm/?token=a1B2c3D4e5F6g7H8",
  UV_INDEX_URL: "http://me:a1B2c3D4e5@127.0.0.1:1/simple",
  STORE: "postgres://me:a1B2c3D4e5@127.0.0.1:1/db",
  MODEL: `sk-ant-api03-${"a1B2".repeat(12)}`,
  HUB: GITHUB_TOKEN,
  ROOT: "-----BEGIN CERTIFICATE-----",
  allowed_key: "1",
  ALLOWED_HUB: GITHUB_TOKEN,
  BLOCKED: "1",
};
const LISTS = { allowed: ["ALLOWED_KEY", "ALLOWED_HUB"], blocked: ["blocked"] };

test.each([
  ["its settings allow and block some", {}, LISTS],
  ["it runs in a GitHub workflow", { SURFACE: "Github" }, {}],
])("a probe gets the variables that the real Gemini CLI passes on, where %s", async (_, more, lists) => {
  const box = trustedSandbox({
    "~/.gemini/settings.json": { security: { environmentVariableRedaction: lists } },
  });
  setServers(box, "gemini", { s: recorder(box) });
  const options = { env: { ...SHELL, ...more } };
  const received = () => Object.keys(SHELL).filter((name) => name in recording(box).env);
  await gemini.tools(box, options);
  const real = received();
  expect(real).not.toContain("NODE_EXTRA_CA_CERTS");
  box.write("../recorder.json", {});
  expect(await box.json("tools s -a gemini", options)).toMatchObject({ code: 0 });
  expect(received()).toEqual(real);
});
