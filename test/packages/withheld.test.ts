import { createServer } from "node:https";
import { expect, test } from "vitest";
import { REAL_AGENTS } from "../support/agents.ts";
import { gemini } from "../support/gemini.ts";
import { withVerdaccio } from "./registry.ts";

const { machine, openRegistry } = withVerdaccio();

const CAUSE = "Gemini CLI withholds NODE_EXTRA_CA_CERTS.";
const HINT = 'Add "NODE_EXTRA_CA_CERTS": "${NODE_EXTRA_CA_CERTS}" to its "env".';

/** An npx server whose registry has a certificate that only a variable of the shell vouches for. */
async function behindPrivateAuthority() {
  const { box } = await machine();
  for (const agent of Object.values(REAL_AGENTS)) agent.trust(box);
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key";
  const request = `req -x509 ${key} -subj /CN=loopback -addext subjectAltName=IP:127.0.0.1 -out cert`;
  await box.run("openssl", request.split(" "));
  const server = createServer({ key: box.read("key"), cert: box.read("cert") });
  // Or npm, which is told not to retry here, would fall back on what another agent's start has fetched.
  server.on("request", (_request, response) => response.setHeader("cache-control", "no-store"));
  const { port } = await openRegistry(server);
  const settings = box.read("~/.npmrc").replace(/http:\S+/, `https://127.0.0.1:${port}/`);
  // A `cafile` in the machine's settings would make npm ignore the variable.
  box.write("~/.npmrc", `${settings}globalconfig=${box.path("~/none")}\n`);
  await box.mcpctl("add notes -- npx -y @acme/notes@1.0.0");
  return { box, shell: { env: { NODE_EXTRA_CA_CERTS: box.path("cert"), UNRELATED_TOKEN: "t" } } };
}

test("npx fails in Gemini CLI alone for want of an authority, and every command names it", async () => {
  const { box, shell } = await behindPrivateAuthority();
  expect(await gemini.list(box, shell)).toEqual({ notes: "disconnected" });
  expect(await REAL_AGENTS.codex.list(box, shell)).toEqual({ notes: "connected" });
  for (const command of ["tools notes", "tools notes -a gemini", "tools", "call notes count -a gemini"]) {
    const { stdout, stderr } = await box.mcpctl(command, shell);
    expect(stdout + stderr, command).toContain(`${CAUSE} ${HINT}`);
  }

  await box.mcpctl("set notes -e NODE_EXTRA_CA_CERTS", shell);
  expect(await gemini.list(box, shell)).toEqual({ notes: "connected" });
  expect(await box.json("tools notes", shell)).toMatchObject({ code: 0, problems: [] });
});
