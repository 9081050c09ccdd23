import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { editServers, serversIn, setServers } from "../support/configs.ts";
import { sandbox } from "../support/sandbox.ts";

async function succeed(box, line, options) {
  const result = await box.mcpctl(line, options);
  expect(result, `${line}`).toMatchObject({ code: 0 });
  return result.stdout;
}

/** Exports from one machine and imports on another. */
async function carry(from, scope, to = sandbox()) {
  const text = await succeed(from, `export -s ${scope}`);
  to.write("../export.json", text);
  await succeed(to, "import --from ../export.json --yes");
  return { to, text, document: JSON.parse(text) };
}

const listOf = async (box) => (await succeed(box, "list")).replaceAll(box.root, "<machine>");

describe.each(["user", "project"])("in %s scope", (scope) => {
  test("another machine gets the same list, groups and agents, with its own paths", async () => {
    const box = sandbox();
    const own = scope === "user" ? box.home : box.project;
    for (const line of [
      "agents add cursor --yes",
      `add files --exclude-tools files.delete --startup-timeout 1m -- srv ${own}/docs --cache=${box.home}`,
      "add docs https://example.test/mcp --client-id abc -H X-Team:${TEAM}",
      "add solo -- solo",
      "pin solo -a codex,gemini",
      "disable solo",
      "disable files -a claude",
      "add stray -a codex -- stray",
      "group add web docs files",
    ]) {
      const [before, after] = line.split(" -- ");
      await succeed(box, `${before} -s ${scope}${after ? ` -- ${after}` : ""}`);
    }
    const { to, text, document } = await carry(box, scope);
    expect(text).not.toContain(box.root);
    expect(document.servers.map(({ name }) => name)).toEqual(["docs", "files", "solo", "stray"]);
    expect(await listOf(to)).toBe(await listOf(box));
    expect(await succeed(to, `export -s ${scope}`)).toBe(text);
    expect(serversIn(to, "codex", scope).files.args[1]).toBe(`--cache=${to.home}`);
    expect((await to.json("import --from ../export.json --yes")).changes).toEqual([]);
  });

  test("the document holds no secret, wherever it stood", async () => {
    const box = sandbox();
    const secrets = Array.from({ length: 14 }, (_, index) => `hush${"abcdefghijklmn"[index]}word`);
    const [env, flag, joined, dsn, fallback, header, cookie, query, user, script, json, shared, own, stored] =
      secrets;
    const shapes = [
      "ghp_0123456789abcdefghijklmn",
      "3f2b8c1e-9a4d-4e7f-b1c2-5d6e7f8a9b0c",
      "q7Zk2Lp9Xw4Rt8Vb3Nm6Hs1J",
    ];
    const digest = `image@sha256:${"3f2b8c1e".repeat(8)}`;
    setServers(
      box,
      "claude",
      {
        local: {
          command: "srv",
          args: ["--token", flag, `--api-key=${joined}`, `postgres://me:${dsn}@db/x`, shapes[0], digest],
          env: {
            API_KEY: env,
            TOKEN: `\${TOKEN:-${fallback}}`,
            SEED: shapes[1],
            CONFIG: `{"password": "${json}"}`,
          },
        },
        shell: { command: "sh", args: ["-c", `PASSWORD=${script} srv`, `${shared}123`] },
        other: { command: "srv", env: { API_KEY: `${shared}123` } },
        remote: {
          type: "http",
          url: `https://example.test/s/${shapes[2]}/mcp?api_key=${query}`,
          headers: { Authorization: `Bearer ${header}`, Cookie: `id=${cookie}` },
        },
        basic: { type: "sse", url: `https://me:${user}@example.test/sse` },
      },
      scope,
    );
    setServers(box, "gemini", { own: { command: "srv", description: `password=${own}` } }, scope);
    await succeed(box, "secret set KEPT", { input: stored });
    await succeed(box, `add launched -s ${scope} -e K=\${secret:KEPT} -- srv`);

    const { stdout, stderr } = await box.mcpctl(`export -s ${scope}`);
    expect([...secrets, ...shapes].filter((secret) => (stdout + stderr).includes(secret))).toEqual([]);
    expect(stdout).toContain(digest);
    const { to, document } = await carry(box, scope);
    expect(document.secrets).toEqual(expect.arrayContaining(["KEPT", "LOCAL_API_KEY", "REMOTE_TOKEN"]));
    expect(document.secrets).toEqual([...new Set(stdout.match(/(?<=\$\{secret:)\w+/g))].sort());
    expect(await succeed(to, "get local")).toMatch(/env\.API_KEY +\$\{secret:LOCAL_API_KEY\}/);
  });
});

test("a server starts on the other machine with what it got on the first, once its secret is set", async () => {
  const box = sandbox();
  const script = "console.error(process.env.API_KEY === 'Bearer$1 x' ? 'same' : 'other', process.argv[1])";
  setServers(
    box,
    "codex",
    { s: { command: "node", args: ["-e", script, "${TEXT}"], env: { API_KEY: "opensesame" } } },
    "user",
  );
  const { to, document } = await carry(box, "user");
  await succeed(to, `secret set ${document.secrets[0]}`, { input: "Bearer$1 x" });
  expect((await to.json("call s any", { env: { TEXT: "filled" } })).output).toEqual(["same ${TEXT}"]);
});

test("a desktop agent's entry gets the other machine's programs", async () => {
  const [box, to] = [sandbox(), sandbox()];
  for (const machine of [box, to]) {
    machine.write(`${machine.bin}/srv`, "#!/bin/sh\n");
    chmodSync(`${machine.bin}/srv`, 0o755);
  }
  await succeed(box, "add s -s user -a claude-desktop -- srv");
  await succeed(box, "pin s -s user -a claude-desktop");
  expect((await carry(box, "user", to)).text).not.toContain(box.root);
  expect(to.data("~/.config/Claude/claude_desktop_config.json").mcpServers.s.command).toBe(`${to.bin}/srv`);
});

test("nothing widens: rules travel, approvals stay, and an agent that is new gets a server off", async () => {
  const box = sandbox({
    "~/.claude/settings.json": { permissions: { deny: ["mcp__s__drop"], allow: ["mcp__s"] } },
  });
  await succeed(box, "agents remove gemini codex -s user");
  setServers(box, "claude", { s: { command: "srv" } }, "user");
  await succeed(box, "disable s");
  const to = sandbox();
  await succeed(to, "add mine -s user -- mine");
  await carry(box, "user", to);
  expect(serversIn(to, "codex", "user").s).toEqual({
    command: "srv",
    disabled_tools: ["drop"],
    enabled: false,
  });
  expect(to.data("~/.claude/settings.json").permissions).toEqual({ deny: ["mcp__s__drop"] });
});

test("an import overwrites nothing, and refuses a newer or damaged document", async () => {
  const [box, to] = [sandbox(), sandbox()];
  await succeed(box, "add s -- srv");
  await succeed(box, "disable s");
  await succeed(to, "add s -- other");
  const document = JSON.parse(await succeed(box, "export"));
  const importing = (data) => {
    to.write("../export.json", data);
    return to.json("import --from ../export.json");
  };
  expect(await importing(document)).toMatchObject({ code: 1, changes: [], conflicts: [{ name: "s" }] });
  expect((await importing({ ...document, scope: "user" })).error.code).toBe("needs-confirmation");
  expect((await importing({ ...document, version: 2 })).error.code).toBe("newer-format");
  const servers = ["my db", "fine"].map((name) => ({
    name,
    agents: ["codex"],
    transport: "stdio",
    command: "c",
  }));
  expect(await importing({ ...document, servers })).toMatchObject({
    changes: [{ name: "fine" }],
    skipped: [{ name: "my db", code: "invalid-name" }],
  });
  const misspelt = [{ ...document.servers[0], excludeTool: ["drop"] }];
  expect((await importing({ ...document, servers: misspelt })).error.code).toBe("damaged");
});

test("a desktop agent's entry keeps a PATH of the user's own", async () => {
  const box = sandbox({ "~/venv/bin/node": "" });
  await succeed(box, "agents add claude-desktop -s user");
  await succeed(
    box,
    `add s -s user -a claude-desktop -e PATH=${box.home}/venv/bin -- ${box.home}/venv/bin/node`,
  );
  expect(JSON.parse(await succeed(box, "export")).servers).toMatchObject([
    { command: "${MCPCTL_USER_HOME}/venv/bin/node", env: { PATH: "${MCPCTL_USER_HOME}/venv/bin" } },
  ]);
});

test("a variable that only Codex can name travels", async () => {
  const box = sandbox();
  const servers = { s: { command: "srv", env_vars: ["A-B"] } };
  setServers(box, "codex", servers);
  expect(serversIn((await carry(box, "project")).to, "codex")).toEqual(servers);
});

test("the servers of an agent that is not selected are named", async () => {
  const box = sandbox({ "~/.cursor/mcp.json": { mcpServers: { s: { command: "srv" } } } });
  expect((await box.mcpctl("export")).stderr).toContain("Cursor is not selected, so the export lacks its s.");
});

test("a project's export leads to the same files from user scope", async () => {
  const box = sandbox({ "s.js": "" });
  await succeed(box, "add s -a codex -- node ./s.js");
  box.write("../export.json", await succeed(box, "export"));
  await succeed(box, "import --from ../export.json -s user");
  expect(serversIn(box, "codex", "user").s.args).toEqual([box.path("s.js")]);
});

test("a filter that only one reader of a shared file knows is exported, and not named as left behind", async () => {
  const box = sandbox();
  await succeed(box, "agents add copilot --yes");
  await succeed(box, "add files --exclude-tools wipe -- srv");
  expect(box.data(".mcp.json").mcpServers.files.excludeTools).toEqual(["wipe"]);
  const { stdout, stderr } = await box.mcpctl("export");
  expect(JSON.parse(stdout).servers[0].excludeTools).toEqual(["wipe"]);
  expect(stderr).not.toContain("not exported");
});

describe("a value that Gemini CLI has filled in", () => {
  async function filledIn() {
    const box = sandbox();
    await succeed(box, "add db --exclude-tools drop -- srv --login ${DB_LOGIN}");
    editServers(box, "gemini", (servers) => Object.assign(servers.db, { args: ["--login", "swordfish"] }));
    return box;
  }

  test("is exported as its reference", async () => {
    const text = await succeed(await filledIn(), "export", { env: { DB_LOGIN: "swordfish" } });
    expect(JSON.parse(text).servers).toMatchObject([
      { args: ["--login", "${DB_LOGIN}"], excludeTools: ["drop"] },
    ]);
  });

  test("is left out in a shell that lacks the variable", async () => {
    const { code, stdout, stderr } = await (await filledIn()).mcpctl("export");
    expect([code, stdout.includes("swordfish")]).toEqual([1, false]);
    expect(stderr).toContain("db is left out for Gemini CLI");
  });
});
