import { chmodSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { describe, expect, test } from "vitest";
import { setServers } from "../support/configs.ts";
import { gemini } from "../support/gemini.ts";
import { fixture } from "../support/sandbox.ts";
import { listen } from "../support/servers.ts";
import { trustedSandbox } from "./support.ts";

const NPX = "npx -y shop";
const UVX = "uvx shop";
const DOCKER = "docker run -i shop";
const PODMAN = "podman run -i shop";
const CACHE = "/home/u/.npm/_npx/705d23756ff7dacc/node_modules";

/** A command line, what the real program prints before it exits, the rule, and what doctor must say. */
// biome-ignore format: one row for each cause
const CRASHES = [
  [NPX, "npm error code E404\nnpm error 404 Not Found - GET https://r.test/shop", "runner-failed", "does not have shop"],
  [NPX, "npm ERR! code E401", "runner-failed", "Log in to the registry"],
  [NPX, "npm error code ETARGET\nnpm error notarget No matching version found for shop@9.", "runner-failed", "matches shop@9."],
  [NPX, "npm error could not determine executable to run", "runner-failed", "no program to start"],
  [NPX, "npm error   code: 'ECONNREFUSED',", "runner-failed", "cannot reach the registry"],
  [NPX, "npm error code SELF_SIGNED_CERT_IN_CHAIN", "runner-failed", "NODE_EXTRA_CA_CERTS"],
  [NPX, "npm error code EACCES\nnpm error Your cache folder contains root-owned files", "runner-failed", "owner"],
  [NPX, "npm error code EINTEGRITY", "runner-failed", "npm cache verify"],
  [NPX, `npm error code ENOTEMPTY\nnpm error path ${CACHE}/shop`, "runner-failed", "Delete _npx/705d23756ff7dacc"],
  [NPX, `Error [ERR_MODULE_NOT_FOUND]: Cannot find module '${CACHE}/zod/index.js'`, "runner-failed", "Delete _npx/"],
  [NPX, "ReferenceError: File is not defined\n\nNode.js v18.19.1", "runtime-unfit", "Node 18.19.1, which is too old"],
  [NPX, "npm warn EBADENGINE   required: { node: '>=24' },\nNode.js v22.1.0", "runtime-unfit", "Node 24 or newer"],
  [NPX, "SyntaxError: Unexpected token '.'\n\nNode.js v22.1.0", "server-crashed", "Check its arguments"],
  [NPX, "/usr/bin/env: 'node': No such file or directory", "start-failed", "starts node, which is not on its PATH"],
  [NPX, "/usr/bin/env: 'node\\r': No such file or directory", "start-failed", "CRLF"],
  [NPX, "Error: SHOP_KEY environment variable is required", "server-crashed", "Set SHOP_KEY"],
  [NPX, "Error: listen EADDRINUSE: address already in use :::3000", "server-crashed", "port"],
  [NPX, "Error: ENOTDIR: not a directory, mkdir '/home/u/.shop/logs'", "server-crashed", "needs a folder"],
  [NPX, "Missing X server to start the headful browser.", "server-crashed", "--headless"],
  [NPX, "browserType.launch: Executable doesn't exist at /home/u/chrome", "runtime-unfit", "playwright install"],
  [NPX, "Chromium distribution 'chrome' is not found at /opt/google/chrome/chrome", "runtime-unfit", "playwright install chrome`"],
  [NPX, "Error: Could not find Chrome (ver. 131.0.6778.204).", "runtime-unfit", "puppeteer browsers install"],
  [NPX, "npm error code EIDLETIMEOUT", "runner-failed", "cannot reach the registry"],
  ["pnpm dlx shop", " ERR_PNPM_FETCH_404  GET https://r.test/shop: Not Found - 404", "runner-failed", "does not have shop"],
  ["pnpm dlx shop@9", " ERR_PNPM_NO_MATCHING_VERSION  No matching version found for shop@9 while fetching it from https://r.test/", "runner-failed", "matches shop@9."],
  ["bunx shop", "error: GET https://r.test/shop - 403", "runner-failed", "Log in to the registry"],
  ["bunx shop@9", 'error: No version matching "9" found for specifier "shop" (but package exists)', "runner-failed", "matches 9."],
  ["shop", "Error: Cannot find package 'zod' imported from /srv/s.js", "runtime-unfit", "npm install"],
  [NPX, "Error: The module '/home/u/.mcpctl/packages/shop@1.0.0/copy-a/node_modules/a/node_modules/db/db.node'\nwas compiled against a different Node.js version using", "runtime-unfit", "`npm rebuild` in /home/u/.mcpctl/packages/shop@1.0.0/copy-a."],
  [NPX, "/home/u/.mcpctl/packages/shop@1.0.0/copy-a/load.js:1\nError: The module '/home/u/.npm/_npx/9833c18b2d85bc59/node_modules/db/db.node'\nwas compiled against a different Node.js version using", "runtime-unfit", "in /home/u/.npm/_npx/9833c18b2d85bc59."],
  ["shop", "was compiled against a different Node.js version using", "runtime-unfit", "npm rebuild"],
  [UVX, "  cause: Because shop was not found in the package registry and you require shop", "runner-failed", "does not have shop"],
  [UVX, "  cause: Because there is no version of shop==9 and you require shop==9", "runner-failed", "matches shop==9."],
  [UVX, "  cause: Because shop==1.0 requires Python >=3.99 and only shop==1.0 is available", "runner-failed", "Python >=3.99"],
  [UVX, "An executable named `shop` is not provided by package `shop`.\nUse `uvx --from shop serve` instead.", "runner-failed", "`uvx --from shop serve`"],
  [UVX, "error: Failed to fetch: `https://r.test/shop/`\n  cause: error sending request for url", "runner-failed", "cannot reach"],
  [UVX, "error: unexpected argument '-y' found\n\nUsage: uvx [OPTIONS] [COMMAND]", "runner-failed", "uvx has no option -y"],
  [UVX, "ModuleNotFoundError: No module named 'gone'", "runtime-unfit", "--with"],
  [UVX, "ImportError: cannot import name 'McpError' from 'mcp.shared' (/x.py)", "runtime-unfit", "version of mcp.shared"],
  ["uv run shop", "error: Failed to spawn: `shop`", "runner-failed", "--directory"],
  ["uv --directory /gone run shop", "error: No such file or directory (os error 2)", "runner-failed", "after --directory"],
  ["python -u s.py", "python: can't open file '/p/s.py': [Errno 2] No such file or directory", "start-failed", "does not find /p/s.py"],
  ["python -m shop", "/usr/bin/python: No module named shop", "runtime-unfit", "Start it with .venv/bin/python."],
  ["python -m shop", "KeyError: 'SHOP_KEY'", "server-crashed", "Set SHOP_KEY"],
  [DOCKER, "docker: Cannot connect to the Docker daemon at unix:///var/run/docker.sock.", "runner-failed", "not running"],
  [DOCKER, "permission denied while trying to connect to the Docker daemon socket", "runner-failed", "docker group"],
  [DOCKER, "docker: Error response from daemon: pull access denied for shop", "runner-failed", "does not have shop"],
  [DOCKER, "docker: no matching manifest for linux/arm64/v8 in the manifest list entries.", "runner-failed", "--platform"],
  [DOCKER, 'Conflict. The container name "/shop" is already in use by container', "runner-failed", "Remove --name"],
  [DOCKER, 'invalid mount config for type "bind": bind source path does not exist: /x', "runner-failed", "mounted"],
  [DOCKER, "docker: open .env: no such file or directory.", "runner-failed", "--env-file"],
  [DOCKER, "docker: --env-file: open my keys.env: The system cannot find the file specified.", "runner-failed", "find my keys.env"],
  [DOCKER, "docker: invalid reference format.", "runner-failed", "no image's name"],
  [DOCKER, "Error: SHOP_TOKEN not set", "server-crashed", "Add -e SHOP_TOKEN"],
  ["docker exec -i shop serve", "Error response from daemon: No such container: shop", "runner-failed", "Start that container"],
  ["docker compose run shop", "no configuration file provided: not found", "runner-failed", "with -f"],
  ["docker compose run shop", 'compose file "/x/c.yml" is invalid: open /x/c.yml: no such file or directory', "runner-failed", "cannot open /x/c.yml"],
  ["docker compose run --rm shop", "unknown flag: --rm\n\nUsage:  docker [OPTIONS] COMMAND [ARG...]\n\nRun 'docker --help' for more information", "runner-failed", 'no command "compose"'],
  ["docker compose run --rm shop", "Run 'docker COMMAND --help' for more information on a command.", "runner-failed", 'no command "compose"'],
  ["docker --rm run -i shop", "unknown flag: --rm\n\nRun 'docker --help' for more information", "server-crashed", "the option --rm"],
  ["docker mcp gateway run", "docker: unknown command: docker mcp", "runner-failed", 'no command "mcp"'],
  ["docker mcp gateway run", "docker: 'mcp' is not a docker command.", "runner-failed", 'no command "mcp"'],
  [DOCKER, 'Failed to initialize: unable to resolve docker endpoint: context "work": context not found', "runner-failed", "no context work"],
  [DOCKER, 'unable to resolve docker endpoint: context "work" does not exist', "runner-failed", "no context work"],
  [DOCKER, 'invalid argument "type=bind,x" for "--mount" flag: invalid field', "runner-failed", "value of --mount"],
  ["docker compose run shop", "no such service: shop", "runner-failed", "no service shop"],
  ["pipx run shop", "ERROR: No matching distribution found for shop", "runner-failed", "does not have shop"],
  [UVX, "sqlite3.OperationalError: database is locked", "server-crashed", "lock that is taken"],
  [NPX, "Another instance is already running", "server-crashed", "lock that is taken"],
  ["shop", "the input device is not a TTY", "runner-failed", "without -t"],
  ["podman exec -i shop serve", "Error: can only create exec sessions on running containers: container state improper", "runner-failed", "Start that container"],
  [PODMAN, "Error: short-name resolution enforced but cannot prompt without a TTY", "runner-failed", "docker.io/"],
  [NPX, "npm error code E503", "runner-failed", "cannot reach the registry"],
  [NPX, "npm error code ENOSPC", "runner-failed", "disk is full"],
  [NPX, "npm error code ENOTCACHED", "runner-failed", "Remove --offline"],
  [NPX, 'npm error npx canceled due to missing packages and no YES option: ["shop@1.0.0"]', "runner-failed", "--no"],
  [UVX, "hint: Packages were unavailable because the network was disabled.", "runner-failed", "Remove --offline"],
  [UVX, "  cause: Git executable not found.", "runner-failed", "Install git"],
  [NPX, "npm error code EBADPLATFORM", "runner-failed", "no build of shop"],
  [UVX, "error: Failed to build `shop==1.0`", "runner-failed", "compiler"],
  [NPX, "npm error code EINVALIDTAGNAME", "runner-failed", "no package's name"],
  [NPX, `${CACHE}/.bin/shop: 2: Syntax error: word unexpected`, "runner-failed", "no #! line"],
  [NPX, `${CACHE}/shop/s.js:8\n\nSyntaxError: Unexpected end of input`, "runner-failed", "Delete _npx/705d23756ff7dacc"],
  [NPX, "npm error code TAR_BAD_ARCHIVE", "runner-failed", "npm cache verify"],
  [NPX, "npm error code EEXIST\nnpm error path /home/u/.npm/_cacache/tmp/1a", "runner-failed", "npm cache verify"],
  [UVX, "  Caused by: failed to read directory `/home/u/.cache/uv/archive-v0/a`", "runner-failed", "uv cache clean"],
  [NPX, "npm error code EOVERRIDE", "runner-failed", "npm fails with EOVERRIDE"],
  [NPX, 'npm error code EBADENGINE\nnpm error notsup Required: {"node":">=99"}', "runtime-unfit", "Node 99 or newer"],
  [NPX, "Node.js 99 or later is required", "runtime-unfit", "Node 99 or newer"],
  [NPX, "Please upgrade to Node 22.12.0 LTS\nNode.js v22.9.0", "runtime-unfit", "Node 22.12.0 or newer"],
  [NPX, "Please upgrade to Node 22.9.0 LTS\nNode.js v22.12.0", "server-crashed", "Check its arguments"],
  [NPX, "module 'node:fs/promises' does not provide an export named 'glob'\nNode.js v20.1.0", "runtime-unfit", "too old"],
  ["python -m shop", "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'", "runtime-unfit", "Python is too old"],
  ["python -m shop", "(mach-o file, but is an incompatible architecture", "runtime-unfit", "another system"],
  ["python -m shop", "pyenv: python: command not found", "start-failed", "no version of python"],
  [NPX, "Error: spawn uvx ENOENT", "start-failed", "starts uvx, which is not on its PATH"],
  [NPX, "Environment variable SHOP_KEY is not defined", "server-crashed", "Set SHOP_KEY"],
  [UVX, "SHOP_KEY\n  Field required [type=missing]", "server-crashed", "Set SHOP_KEY"],
  [NPX, "No SHOP_KEY found", "server-crashed", "Set SHOP_KEY"],
  [NPX, "environment variable `TOKEN` is required", "server-crashed", "Set TOKEN"],
  [NPX, "error: unknown option '--stdoi'", "server-crashed", "know the option --stdoi"],
  [UVX, "shop: error: the following arguments are required: --db", "server-crashed", "Add --db"],
  [NPX, "Error: EROFS: read-only file system, mkdir '/logs'", "server-crashed", "may not use /logs"],
  [NPX, "Error: connect ECONNREFUSED 127.0.0.1:5432", "server-crashed", "Start that service"],
  [DOCKER, "Error: connect ECONNREFUSED 127.0.0.1:5432", "server-crashed", "host.docker.internal"],
  [UVX, "qt.qpa.xcb: could not connect to display", "server-crashed", "no DISPLAY"],
  [UVX, "KeyError: 'DISPLAY'", "server-crashed", "no DISPLAY"],
  [NPX, "Error: Header must provide a Content-Length property.", "protocol-error", "frames its messages"],
  [DOCKER, "docker: Error response from daemon: toomanyrequests: You have reached", "runner-failed", "how often"],
  [DOCKER, 'docker: Error response from daemon: Get "https://r.test/v2/": dial tcp: lookup', "runner-failed", "cannot reach"],
  [DOCKER, 'exec: "docker-credential-desktop": executable file not found in $PATH', "runner-failed", "Add its directory"],
  [DOCKER, 'OCI runtime create failed: exec: "serve": executable file not found in $PATH', "runner-failed", "after the image"],
  [DOCKER, "exec /entrypoint.sh: no such file or directory", "runner-failed", "CRLF"],
  [DOCKER, "docker: Error response from daemon: network shop not found.", "runner-failed", "no network shop"],
];

/** The same, for a program that prints to stdout or stderr and then waits. */
// biome-ignore format: one row for each cause
const HANGS = [
  [NPX, "", "server-timeout", "downloading shop"],
  [DOCKER, "Unable to find image 'shop:latest' locally", "server-timeout", "downloading shop"],
  [DOCKER, "", "server-timeout", "waits for no input"],
  [NPX, "Shop server running on stdio", "server-timeout", "waits for no input"],
  [NPX, "Please authorize this client by visiting:", "login-needed", "finish the login"],
  [NPX, "Please authorize this client by visiting:\nsh: 1: xdg-open: not found", "login-needed", "finish the login"],
  [UVX, "INFO:     Uvicorn running on http://127.0.0.1:8000", "wrong-transport", "serves HTTP"],
  ["shop stdout", 'Content-Length: 17\r\n\r\n{"jsonrpc":"2.0"}', "protocol-error", "Content-Length"],
  ["shop stdout", '{\n  "jsonrpc": "2.0",', "protocol-error", "one line"],
];

function program(box, path, script) {
  box.write(path, `#!/bin/sh\n${script}\n`);
  chmodSync(box.path(path), 0o755);
}

/** What doctor says of each server in Codex, as its rule and its words. */
async function diagnose(box, servers, env) {
  setServers(box, "codex", servers);
  const { findings } = await box.json("doctor -a codex --ignore drift", { env });
  return Object.keys(servers).map((name) =>
    findings
      .filter(({ server }) => server === name)
      .map(({ rule, message, hint }) => `${rule}: ${message} ${hint}`)
      .join("\n"),
  );
}

/** Runs each row's command line with a stand-in that prints the row's text, and then does `ending`. */
async function expectCauses(rows, ending, settings) {
  const box = trustedSandbox({ ".venv/bin/python": "" });
  const servers = rows.map(([line, text], index) => {
    const [name, ...args] = line.split(" ");
    box.write(`${index}/text`, text);
    program(
      box,
      `${index}/${name}`,
      `/bin/cat ${index}/text ${args[0] === "stdout" ? "" : ">&2"}\n${ending}`,
    );
    return [`s${index}`, { command: `./${index}/${name}`, args, ...settings }];
  });
  const said = await diagnose(box, Object.fromEntries(servers));
  for (const [index, [, text, rule, words]] of rows.entries()) {
    expect.soft(said[index].split(":")[0], text).toBe(rule);
    expect.soft(said[index], text).toContain(words);
  }
}

describe("signatures", () => {
  test("of crashes", () => expectCauses(CRASHES, "exit 1"));
  test("of a container behind a wrapper", () =>
    expectCauses(
      [
        ["sudo docker run --rm shop", "", "runner-failed", "Add -i"],
        ["sudo docker run --rm -i shop", "", "server-crashed", "Check its arguments"],
      ],
      "exit 0",
    ));
  test("of a program that npx cannot start", () =>
    expectCauses(
      [
        [NPX, "sh: 1: shop: not found", "runner-failed", "Delete _npx"],
        [NPX, "sh: 1: shop: Permission denied", "runner-failed", "Delete _npx"],
        ["shop", "sh: 1: git: not found", "start-failed", "Install git"],
      ],
      "exit 127",
    ));
  test("of a script that waits in silence for a header", async () => {
    const waits = "process.stdin.resume();";
    const box = trustedSandbox({
      "framed.js": `${waits} const frame = (text) => "Content-Length: " + text.length + "\\r\\n\\r\\n" + text;`,
      "plain.js": `${waits} const headers = { "Content-Length": 0 };`,
    });
    const server = (script) => ({ command: "node", args: [script], startup_timeout_sec: 2 });
    expect(await diagnose(box, { framed: server("framed.js"), plain: server("plain.js") })).toEqual([
      expect.stringContaining("frames its messages"),
      expect.stringContaining("waits for no input"),
    ]);
  });
  test("of hangs", () => expectCauses(HANGS, "exec /bin/sleep 60", { startup_timeout_sec: 2 }));

  test("a script whose interpreter is gone, on PATH or by its path", async () => {
    const box = trustedSandbox();
    box.write(`${box.bin}/shop`, "#!/old/venv/bin/python\n");
    chmodSync(`${box.bin}/shop`, 0o755);
    const said = await diagnose(box, { bare: { command: "shop" }, full: { command: `${box.bin}/shop` } });
    expect(said).toEqual(
      Array(2).fill(expect.stringContaining("names /old/venv/bin/python, which does not exist")),
    );
  });

  test("an old Node that does not name itself is asked for its version", async () => {
    const box = trustedSandbox({ "s.js": "" });
    program(
      box,
      "old/node",
      `[ $1 = --version ] && echo v12.22.6 || echo "SyntaxError: Unexpected token '.'" >&2`,
    );
    const [said] = await diagnose(box, {
      s: { command: "node", args: ["s.js"], env: { PATH: box.path("old") } },
    });
    expect(said).toContain("Node 12.22.6, which is too old");
  });

  test("npx hangs for want of the authority that the real Gemini withholds, and the hint cures it", async () => {
    const box = trustedSandbox();
    // The real npm retries a certificate that it does not accept for 70 seconds, and says nothing meanwhile.
    const serve = `exec node ${fixture("servers/minimal.cjs")}`;
    program(box, `${box.bin}/npx`, `[ -n "$NODE_EXTRA_CA_CERTS" ] && ${serve}\nexec /bin/sleep 60`);
    box.write("authority", rootCertificates[0]);
    const options = { env: { NODE_EXTRA_CA_CERTS: box.path("authority"), UNRELATED_TOKEN: "t" } };
    const server = { command: "npx", args: ["-y", "shop"], timeout: 4000 };

    setServers(box, "gemini", { s: server });
    expect((await gemini.list(box, options)).s).toBe("disconnected");
    expect((await box.json("doctor -a gemini --ignore drift", options)).findings).toMatchObject([
      {
        rule: "variable-withheld",
        hint: 'Add "NODE_EXTRA_CA_CERTS": "${NODE_EXTRA_CA_CERTS}" to its "env".',
      },
    ]);

    setServers(box, "gemini", { s: { ...server, env: { NODE_EXTRA_CA_CERTS: "${NODE_EXTRA_CA_CERTS}" } } });
    expect((await gemini.list(box, options)).s).toBe("connected");
    expect(await box.json("doctor -a gemini", options)).toMatchObject({ code: 0 });
  });

  test("a withheld proxy is named among many other variables", async () => {
    const box = trustedSandbox();
    program(box, "npx", "echo npm error code ENOTFOUND >&2; exit 1");
    const env = { HTTPS_PROXY: "http://127.0.0.1:9", no_proxy: "127.0.0.1", A: "1", B: "1", C: "1", D: "1" };
    const [said] = await diagnose(box, { s: { command: "./npx", args: ["shop"] } }, env);
    expect(said).toMatch(
      /^variable-withheld: .* Add "HTTPS_PROXY" to its env_vars, and likewise no_proxy\.$/,
    );
  });
});

test("remote servers that no plain login opens are told apart", async () => {
  const metadata = (origin, more) => ({
    issuer: origin,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    response_types_supported: ["code"],
    ...more,
  });
  const guarded = (headers, more) =>
    listen((request, response) => {
      if (!more || request.url !== "/.well-known/oauth-authorization-server")
        return response.writeHead(request.url === "/mcp" ? 401 : 404, headers).end();
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify(metadata(`http://${request.headers.host}`, more)));
    });
  const answering = (status, headers) =>
    listen((_, response) => response.writeHead(status, headers).end("<html>"));
  const page = await answering(200, { "content-type": "text/html" });
  const closed = await guarded({ "www-authenticate": "Bearer" }, {});
  const servers = {
    page,
    redirect: await answering(302, { location: `${page.origin}/login?next=1` }),
    closed,
    silent: await guarded({}, { registration_endpoint: `${page.origin}/register` }),
    key: await guarded({}),
    gate: await answering(303, { location: `${page.origin}/gate?rd=1` }),
    portal: await answering(511),
    followed: await listen(({ url }, response) =>
      url === "/mcp" ? response.writeHead(307, { location: "/login" }).end() : response.writeHead(405).end(),
    ),
    forbidden: await answering(403),
    down: await answering(502),
  };
  const entries = Object.entries(servers).map(([name, { origin }]) => [name, { url: `${origin}/mcp` }]);
  const registered = { url: `${closed.origin}/mcp`, oauth: { client_id: "mine" } };
  expect(await diagnose(trustedSandbox(), { ...Object.fromEntries(entries), registered })).toEqual(
    [
      /^protocol-error: .*web page.*sign-in page/,
      /^protocol-error: .*sign-in page/,
      /^login-needed: .*no client id.*--client-id/,
      /^login-needed: .*mcpctl login silent/,
      /^credentials-rejected: .*wants a key/,
      /^protocol-error: .*sign-in page/,
      /^protocol-error: .*sign-in page/,
      /^protocol-error: .*sign-in page/,
      /^credentials-rejected: .*Send the key/,
      /^protocol-error: .*502.*is failing/,
      /^login-needed: .*mcpctl login registered/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("a server that a profile turns off is not sent to `enable`, which writes no profile", async () => {
  const box = trustedSandbox({
    "~/.codex/work.config.toml": '[mcp_servers.s]\ncommand = "node"\nenabled = false\n',
  });
  const { findings } = await box.json("doctor --offline");
  expect(findings.find(({ rule }) => rule === "turned-off").hint).toBe("Turn it on in the profile's file.");
});

test("add points at a placeholder", async () => {
  const { notes } = await trustedSandbox().json("add s -- node s.js --api-key YOUR_API_KEY");
  expect(notes).toContain('s: args[2] still holds the placeholder "YOUR_API_KEY".');
});

test("seven servers that need a sync are one block, with no sentence twice", async () => {
  const box = trustedSandbox();
  const servers = (names) =>
    Object.fromEntries([...names].map((name) => [name, { command: "node", args: [name] }]));
  setServers(box, "claude", servers("abcdefg"));
  setServers(box, "gemini", servers("a"));
  expect((await box.mcpctl("doctor --offline")).stdout.split("\n")).toEqual([
    "b, c, d, e, f, g and a",
    "  warning drift",
    "    Not the same in every agent.",
    "    b, c, d, e, f and g: Gemini CLI and Codex have no copy.",
    "    a: Codex has no copy.",
    "    at:  .mcp.json",
    "    fix: Run `mcpctl sync`, or keep a server to some agents with `mcpctl pin`.",
    "",
    "7 servers checked: 1 warning.",
    "",
  ]);
});
