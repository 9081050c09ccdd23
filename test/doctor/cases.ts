import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { FORWARDED_VARIABLES } from "../../src/bridge/registration.ts";

const BRIDGE_ENV = Object.fromEntries(FORWARDED_VARIABLES.map((name) => [name, `\${${name}}`]));
const MCP = ".mcp.json";
const GEMINI = ".gemini/settings.json";
const CODEX = ".codex/config.toml";
const SETTINGS = ".claude/settings.json";

const OK = { command: "node" };
const URL = "https://example.test/mcp";
const TOKEN = "ghp_0123456789abcdefghijABCDEFGHIJ012345";
const node = (...args) => ({ ...OK, args });

const claude = (s, more) => ({ [MCP]: { mcpServers: { s, ...more } } });
const extension = (s) => ({
  "~/.gemini/extensions/e/gemini-extension.json": { name: "e", version: "1", mcpServers: { s } },
});
const gemini = (s, more) => ({ [GEMINI]: { mcpServers: { s }, ...more } });
const codex = (s, file = CODEX) => ({ [file]: stringify({ mcp_servers: { s } }) });
const LOCAL = { type: "local", command: ["node"] };
const askingBeside = (rules) => ({
  ...opencode({}, { "~/.config/opencode/opencode.json": { permission: { "*": "ask" } } }),
  "opencode.json": { mcp: { s: LOCAL }, ...rules },
});
const withValue = (A) => ({ ...LOCAL, environment: { A } });
const opencode = (mcp, more, id = "opencode") => ({
  ".mcpctl.json": { agents: [id] },
  "opencode.json": { mcp },
  ...more,
});
const zed = (agent) => ({
  ".mcpctl.json": { agents: ["zed"] },
  ".zed/settings.json": { context_servers: { s: { command: "/bin/sh", args: [] } } },
  "~/.config/zed/settings.json": { agent },
});
const http = (headers) => ({ type: "http", url: URL, headers });
const denying = (...deny) => ({ ...claude(OK), [SETTINGS]: { permissions: { deny } } });
const text = (file, content) => ({ [file]: content });
const inCopilot = (name) => ({
  ".mcpctl.json": { agents: ["copilot"] },
  ...claude({ ...OK, env: { T: `\${${name}}` } }),
  env: { [name]: "1" },
});
const servers = '{"mcpServers": {"s": {"command": "node"}}';

const script = (mode) => (box) => {
  box.write("run.sh", "#!/bin/sh\n");
  chmodSync(box.path("run.sh"), mode);
  return claude({ command: "./run.sh" });
};
const cmd = (first) => (box) => {
  symlinkSync("/bin/sh", join(box.bin, "cmd"));
  return claude({ command: "cmd", args: [first, "server"] });
};
const inSubdirectory = (files) => (box) => {
  mkdirSync(box.path("below"));
  return { ...files, cwd: box.path("below") };
};
const offInClaude =
  (...disabledMcpServers) =>
  (box) => ({
    ...claude(OK),
    "~/.claude.json": {
      projects: { [box.project]: { disabledMcpServers }, "/other": { disabledMcpServers: ["far"] } },
    },
  });
const offInCopilot = (...disabledMcpServers) => ({
  ".mcpctl.json": { agents: ["copilot"] },
  ...claude(OK),
  ".github/copilot/settings.local.json": { disabledMcpServers },
  "~/.copilot/settings.json": { disabledMcpServers: ["far"] },
});
const trustKey = (suffix) => (box) => ({
  [`~/${CODEX}`]: stringify({ projects: { [box.project + suffix]: { trust_level: "trusted" } } }),
});
const filedUnder = (suffix) => (box) => ({
  "~/.claude.json": { projects: { [box.project + suffix]: { mcpServers: { s: OK } } } },
});
const withGemini = (version, s) => (box) => {
  box.write("../gemini-cli/package.json", { name: "@google/gemini-cli", version });
  box.write("../gemini-cli/dist/index.js", "");
  chmodSync(box.path("../gemini-cli/dist/index.js"), 0o755);
  symlinkSync(box.path("../gemini-cli/dist/index.js"), join(box.bin, "gemini"));
  return gemini(s);
};
const launcher = (...args) => ({ command: "mcpctl", args: ["run", "--", "node", ...args] });
const program = (box, path, content = "#!/bin/sh\n") => {
  box.write(path, content);
  chmodSync(box.path(path), 0o755);
};
const running =
  (line, more, as = claude, env) =>
  (box) => {
    const [command, ...args] = line.split(" ");
    symlinkSync("/bin/false", join(box.bin, command));
    return { ...as({ command, args, ...more }), env };
  };
const withProgram = (path, s, content) => (box) => {
  program(box, path, content);
  return claude(s);
};
const SHOP = { SHOP_TOKEN: "t" };
const DESKTOP = { DISPLAY: ":0" };

/**
 * `[rule, what, faulty, healthy twin, expectations]`. A fixture maps paths to contents, and may set `env`
 * and `cwd`. With `fixed: true` the fix must give the twin's data; with "clean", any set-up without findings.
 */
// biome-ignore format: one case a line reads as a table
export const CASES = [
  ["file-unreadable", "a smart quote", text(CODEX, "[mcp_servers.s]\ncommand = “node”\n"), codex(OK), { line: 2 }],
  ["file-unreadable", "a Windows backslash", text(CODEX, '[mcp_servers.s]\ncommand = "D:\\work\\s.exe"\n'), codex(OK), { line: 2 }],
  ["file-unreadable", "a table given twice", text(CODEX, '[mcp_servers.s]\ncommand = "node"\n[mcp_servers.s]\n'), codex(OK), { line: 3 }],
  ["file-unreadable", "no wrapper", text(MCP, { s: OK }), claude(OK)],
  ["file-unreadable", "a truncated state file", text("~/.claude.json", ""), text("~/.claude.json", {}), { hint: /backups/ }],
  ["file-refused", "a BOM", text(GEMINI, `\uFEFF${servers}}`), gemini(OK), { fixed: true }],
  ["file-refused", "a BOM and a trailing comma", text(GEMINI, `\uFEFF${servers},}`), gemini(OK), { fixed: true }],
  ["file-refused", "a trailing comma", text(MCP, `${servers},}`), claude(OK), { fixed: true }],
  ["file-refused", "a comment", text(MCP, `// ours\n${servers}}`), text(GEMINI, `// ours\n${servers}}`), { line: 1 }],
  ["duplicate-key", "a server twice", text(MCP, '{"mcpServers": {\n"s": {"command": "sh"},\n"s": {"command": "node"}}}'), claude(OK), { line: 2 }],
  ["server-misplaced", "Claude's settings", text("~/.claude/settings.json", { mcpServers: { s: OK } }), text("~/.claude.json", { mcpServers: { s: OK } }), { fixed: true }],
  ["server-misplaced", "local settings, which a repository can ship", text(".claude/settings.local.json", { mcpServers: { s: OK } }), claude(OK)],
  ["server-misplaced", "a lookalike file", text(".gemini/mcp.json", { mcpServers: { s: OK } }), gemini(OK)],
  ["server-misplaced", "Codex's key in Gemini", text(GEMINI, { mcp_servers: { s: OK } }), gemini(OK), { fixed: true }],
  ["server-misplaced", "[mcp.servers]", text(CODEX, '[mcp.servers.s]\ncommand = "node"\n'), codex(OK), { fixed: "clean", hint: /mcp_servers/ }],
  ["server-misplaced", "Codex's key in Claude", text("~/.claude.json", { mcp_servers: { s: OK } }), text("~/.claude.json", { mcpServers: { s: OK } }), { fixed: true }],
  ["server-misplaced", "with an approval, which no fix grants", text(GEMINI, { servers: { s: { ...OK, trust: true } } }), gemini(OK)],
  ["server-misplaced", "marked as off, which a move would start", text(GEMINI, { servers: { s: { ...OK, disabled: true } } }), gemini(OK)],
  ["server-misplaced", "a profile", text(CODEX, '[profiles.p.mcp_servers.s]\ncommand = "node"\n'), codex(OK)],

  ["entry-invalid", "a URL without a type", claude({ url: URL }), claude({ url: URL, type: "http" }), { fixed: true, line: 4 }],
  ["entry-invalid", "an invented type", claude({ type: "remote", url: URL }), claude({ type: "http", url: URL }), { fixed: true }],
  ["entry-invalid", "Gemini's httpUrl in Claude", claude({ httpUrl: URL }), claude({ url: URL, type: "http" }), { fixed: true }],
  ["entry-invalid", "a space in a key", gemini({ "httpUrl ": URL }), gemini({ httpUrl: URL }), { fixed: true, hint: /"httpUrl "/ }],
  ["entry-invalid", "a number in env", claude({ ...OK, env: { PORT: 80 } }), claude({ ...OK, env: { PORT: "80" } }), { fixed: true }],
  ["entry-invalid", "a fraction in env, whose spelling is lost", claude({ ...OK, env: { V: 1.1 } }), claude({ ...OK, env: { V: "1.10" } })],
  ["entry-invalid", "a list for a command", claude({ command: ["node", "-v"] }), claude(node("-v")), { fixed: true }],
  ["entry-invalid", "a quoted number", claude({ ...OK, timeout: "5000" }), claude({ ...OK, timeout: 5000 }), { fixed: true }],
  ["entry-invalid", "two transports", codex({ ...OK, url: URL }), codex(OK), { effect: /whole configuration/ }],
  ["entry-invalid", "a list of tools", codex({ ...OK, tools: ["a"] }), codex({ ...OK, enabled_tools: ["a"] })],
  ["entry-invalid", "no transport in any layer", codex({ startup_timeout_sec: 45 }), { ...codex({ startup_timeout_sec: 45 }), ...codex(OK, `~/${CODEX}`) }],
  ["entry-invalid", "no transport in an extension either", gemini({ excludeTools: ["a"] }), { ...gemini({ excludeTools: ["a"] }), ...extension(OK) }],
  ["add-on", "an extension's invalid server", extension({ args: [] }), extension(OK), { message: /extension e/ }],
  ["entry-invalid", "a fatal merge", { ...codex({ url: URL }), ...codex(OK, `~/${CODEX}`) }, codex({ url: URL }), { message: /Merged/ }],
  ["name-invalid", "a space", text(CODEX, '[mcp_servers."my db"]\ncommand = "node"\n'), codex(OK), { hint: /"my-db"/ }],
  ["name-invalid", "a reserved name", claude(OK, { workspace: OK }), claude(OK)],
  ["transport-mixed", "a command beside a URL", gemini({ ...OK, httpUrl: URL }), gemini({ httpUrl: URL }), { effect: /contacts the URL/ }],
  ["transport-mixed", "a URL beside a command", claude({ ...OK, url: URL }), claude(OK), { effect: /runs the command/ }],
  ["url-invalid", "no scheme", gemini({ httpUrl: "localhost:3000/mcp" }), gemini({ httpUrl: "http://localhost:3000/mcp" })],
  ["url-invalid", "no host", claude({ type: "http", url: "https://:3000/mcp" }), claude({ type: "http", url: "https://${HOST:-a.test}:3000/mcp" }), { message: /host/ }],
  ["url-invalid", "a WebSocket", codex({ url: "wss://example.test" }), claude({ type: "ws", url: "wss://example.test" })],
  ["sse-url", "in Codex", codex({ url: "https://example.test/sse" }), claude({ type: "http", url: "https://example.test/sse" })],
  ["timeout-unit", "seconds for milliseconds", gemini({ ...OK, timeout: 45 }), gemini({ ...OK, timeout: 45_000 }), { fixed: true }],
  ["timeout-unit", "milliseconds for seconds", codex({ ...OK, startup_timeout_sec: 20_000 }), codex({ ...OK, startup_timeout_sec: 20 }), { fixed: true }],
  ["timeout-unit", "zero", codex({ ...OK, startup_timeout_sec: 0 }), codex({ ...OK, tool_timeout_sec: 86_400 })],

  ["field-ignored", "a slip", claude({ ...OK, agrs: ["-v"] }), claude(node("-v")), { fixed: true, hint: /"args"/ }],
  ["field-ignored", "another dialect's filter", codex({ ...OK, excludeTools: ["a"] }), codex({ ...OK, disabled_tools: ["a"] }), { fixed: true }],
  ["field-ignored", "a filter in Claude", claude({ ...OK, disabledTools: ["a"] }), denying("mcp__s__a"), { fixed: true }],
  ["field-ignored", "cwd in Claude", claude({ ...OK, cwd: "/usr" }), gemini({ ...OK, cwd: "/usr" }), { fixed: "clean" }],
  ["field-ignored", "an editor's envFile", claude({ ...OK, envFile: ".env" }), claude(OK), { hint: /"env"/ }],
  ["field-ignored", "disabled", gemini({ ...OK, disabled: true }), gemini({ ...OK, $comment: "ours" }), { effect: /starts the server/ }],
  ["field-ignored", "a slip for trust, which no fix grants", gemini({ ...OK, Trust: true }), gemini(OK), { hint: /"trust"/ }],
  ["field-ignored", "a timeout of unknown unit", codex({ ...OK, tool_timeout_ms: 9000 }), codex({ ...OK, tool_timeout_sec: 9 }), { hint: /tool_timeout_sec/ }],

  ["command-not-found", "on PATH", claude({ command: "no-such-server" }), claude(OK), { line: 4 }],
  ["command-not-found", "on the entry's own PATH", codex({ ...OK, env: { PATH: "/nowhere" } }), codex({ command: "sh", env: { PATH: "/bin" } })],
  ["command-not-found", "behind the launcher", claude({ command: "mcpctl", args: ["run", "--", "no-such-server"] }), claude(launcher())],
  ["command-not-found", "not executable", script(0o644), script(0o755), { message: /not executable/ }],
  ["command-not-found", "a path with a space", claude({ command: "/opt/My Tools/server" }), claude(OK)],
  ["command-line", "plain words", gemini({ command: "node -v", args: ["x"] }), gemini(node("-v", "x")), { fixed: true }],
  ["command-not-found", "a stray space", claude({ command: "node " }), claude(OK), { message: /"node " .* space/ }],
  ["argument-joined", "a flag and its value", claude(node("--port 80")), claude(node("--browser-args", "--lang en", "--title=a b", "ssh", "-p 22"))],
  ["command-line", "quotes", gemini({ command: 'node -e "1"' }), gemini(node("-e", "1"))],
  ["path-missing", "cwd", codex({ ...OK, cwd: "gone" }), codex({ ...OK, cwd: ".git" })],
  ["path-missing", "a script", claude(node("dist/s.js")), { ...claude(node("dist/s.js")), "dist/s.js": "" }],
  ["path-relative", "from a subdirectory", inSubdirectory({ ...claude(node("s.js")), "s.js": "" }), inSubdirectory(claude(OK))],
  ["path-tilde", "a script", { ...claude(node("~/s.js")), "~/s.js": "" }, { ...claude(node("${HOME}/s.js")), "~/s.js": "" }, { fixed: true, severity: "error" }],
  ["path-tilde", "an argument", codex(node("--root", "~/docs")), codex({ command: "sh", args: ["-c", "~/run"] }), { fixed: "clean", severity: "warning" }],
  ["path-tilde", "on this machine, not another", claude(node("~/docs")), claude(node("ssh", "box", "~/run", "$REMOTE_HOME")), { fixed: "clean" }],
  ["cmd-switch", "rewritten by Git Bash", cmd("C:/"), cmd("/c"), { fixed: true }],
  ["mcpctl-moved", "the bridge", { ...claude({ ...node("/gone/mcpctl.cjs", "serve", "gemini"), env: BRIDGE_ENV }), env: { GEMINI_API_KEY: "k" } }, { ...claude({ command: "mcpctl", args: ["serve", "gemini"], env: BRIDGE_ENV }), env: { GEMINI_API_KEY: "k" } }, { fixed: true }],
  ["mcpctl-moved", "the launcher", claude({ command: "/gone/mcpctl", args: launcher().args }), claude(launcher()), { fixed: true }],

  ["variable-unset", "in Claude, which reads no .env", { ...claude(node("${A_B}")), ".env": "A_B=1" }, { ...claude(node("${A_B}")), [SETTINGS]: { env: { A_B: "1" } } }, { severity: "warning" }],
  ["variable-unset", "in Gemini, which reads one .env", { ...gemini(node("$A_B")), ".env": "A_B=1", ".gemini/.env": "" }, { ...gemini(node("$A_B")), ".env": "A_B=1" }],
  ["variable-unset", "in Codex, which reads its own .env", { ...codex({ url: URL, bearer_token_env_var: "A_B" }), ".env": "A_B=1" }, { ...codex({ url: URL, bearer_token_env_var: "A_B" }), "~/.codex/.env": "A_B=1" }, { severity: "error", message: /A_B/ }],
  ["variable-unset", "given in the entry's own env", claude({ ...node("${A_B}"), env: { A_B: "1" } }), claude({ ...node("mcp-remote", "${A_B}"), env: { A_B: "1" } }), { message: /own variables/ }],
  ["variable-unset", "a header's variable", codex({ url: URL, env_http_headers: { "x-api-key": "MY_KEY" } }), codex({ url: URL }), { message: /MY_KEY/ }],
  ["variable-unset", "empty, where Claude skips the default", { ...claude(node("${A_B:-d}")), env: { A_B: "" } }, { ...gemini(node("${A_B:-d}")), env: { A_B: "" } }],
  ["variable-unset", "behind the launcher", claude(launcher("{{A_B}}")), claude(launcher("{{A_B:-d}}")), { severity: "error" }],
  ["variable-unset", "a password's $", gemini({ ...OK, env: { PHRASE: "pa$word" } }), gemini(node("pa$word")), { message: /^(?!.*word)/ }],
  ["variable-unset", "a password's $, before capitals", gemini({ ...OK, env: { PHRASE: "k9!$XQZ#m" } }), gemini(node("k9!$XQZ#m")), { message: /^(?!.*XQZ)/ }],
  ["variable-unset", "an editor's variable", claude(node("${workspaceFolder}")), claude({ command: "sh", args: ["-c", "A=1; echo ${A}"] })],
  ["reference-literal", "in Codex", { ...codex({ ...OK, env: { A_B: "${A_B}" } }), env: { A_B: "1" } }, { ...codex({ ...OK, env_vars: ["A_B"] }), env: { A_B: "1" } }, { fixed: "clean" }],
  ["reference-literal", "a bare $ in Claude", { ...claude(http({ Authorization: "Bearer $A_B" })), env: { A_B: "1" } }, { ...claude(http({ Authorization: "Bearer ${A_B}" })), env: { A_B: "1" } }, { fixed: true }],
  ["reference-literal", "a word, unlike a password's middle", claude(node("$A_B/${workspaceFolder:+x}")), claude(node("k9!$XQZ#m", "$ABC#1", "a!%XQZ%b"))],
  ["reference-literal", "an editor's input", gemini(node("${input:key}")), gemini(node("${MCPCTL_DOLLAR:-$}A_B", "%20A%20"))],
  ["reference-literal", "a nested default", claude(node("${A:-${B}/d}")), codex(node("mcp-remote", "--header", "X: ${B}"))],
  ["secret-literal", "in env", claude({ ...OK, env: { GITHUB_TOKEN: TOKEN } }), text("~/.claude.json", { mcpServers: { s: { ...OK, env: { GITHUB_TOKEN: TOKEN } } } }), { fixed: "clean" }],
  ["secret-literal", "in a URL", codex({ url: `${URL}?api_key=${TOKEN}` }), codex({ url: `${URL}?page=1` }), { fixed: "clean" }],
  ["secret-literal", "in a default", claude(http({ Authorization: `Bearer \${A:-${TOKEN}}` })), claude(http({ Authorization: "Bearer ${A:-github_pat_token_is_not_set_here}" }))],
  ["secret-literal", "an OAuth client's", gemini({ httpUrl: URL, oauth: { clientSecret: "hunter2hunter2" } }), gemini({ httpUrl: URL, oauth: { clientId: "mine" } })],
  ["secret-unset", "never stored", claude(launcher("{{secret:KEY}}")), claude(launcher()), { hint: /secret set KEY/ }],

  ["filter-contradiction", "on both lists", gemini({ ...OK, includeTools: ["a", "b"], excludeTools: ["a"] }), gemini({ ...OK, includeTools: ["b"], excludeTools: ["a"] })],
  ["filter-empty", "no tools", codex({ ...OK, enabled_tools: [] }), codex({ ...OK, disabled_tools: [] }), { line: 3 }],
  ["filter-pattern", "commas", gemini({ ...OK, includeTools: ["a,b"] }), gemini({ ...OK, includeTools: ["a", "b"] }), { fixed: true }],
  ["filter-pattern", "an included wildcard", gemini({ ...OK, includeTools: ["get_*"] }), gemini({ ...OK, includeTools: ["get_a"] })],
  ["filter-pattern", "an excluded wildcard", codex({ ...OK, disabled_tools: ["delete_*"] }), denying("mcp__s__delete_*"), { fixed: "clean" }],
  ["server-unknown", "a slip in a deny rule", { ...claude(OK, { files: OK }), [SETTINGS]: { permissions: { deny: ["mcp__fiels__a"] } } }, denying("mcp__s__a", "mcp__plugin_x__a", "mcp__*__b"), { severity: "warning", hint: /"files"/ }],
  ["server-unknown", "in Gemini's list", gemini(OK, { mcp: { excluded: ["gone"] } }), text(`~/${GEMINI}`, { mcp: { excluded: ["elsewhere"] } }), { severity: "info" }],
  ["server-unknown", "Claude's off switch", offInClaude("gone"), offInClaude("plugin:p:s", "claude.ai Gmail", "claude-in-chrome"), { severity: "info", hint: /renamed/ }],
  ["server-unknown", "Copilot's off switch", offInCopilot("gone"), offInCopilot("github-mcp-server"), { severity: "info", hint: /renamed/ }],
  ["name-collision", "a.b and a_b", claude(OK, { "a.b": OK, a_b: OK }), claude(OK, { "a-b": OK, a_b: OK }), { severity: "warning" }],
  ["name-collision", "a.b and a-b in Droid", ...["a-b", "a_b"].map((name) => ({ ".mcpctl.json": { agents: ["droid"] }, ".factory/mcp.json": { mcpServers: { "a.b": OK, [name]: OK } } })), { severity: "error" }],
  ["auto-approval", "trust", gemini({ ...OK, trust: true }), gemini({ ...OK, trust: false }), { severity: "warning" }],
  ["auto-approval", "the user's own", codex({ ...OK, default_tools_approval_mode: "approve" }, `~/${CODEX}`), codex(OK), { severity: "info" }],
  ["auto-approval", "an allow rule", { ...claude(OK), [SETTINGS]: { permissions: { allow: ["mcp__s"] } } }, { ...claude(OK), [SETTINGS]: { permissions: { allow: ["mcp__s__read"] } } }],

  ["shadowed", "user by project", { ...claude(OK), "~/.claude.json": { mcpServers: { s: node("-v") } } }, claude(OK), { severity: "warning", scope: "user" }],
  ["parent-file", "above the repository", text("../.mcp.json", { mcpServers: { s: OK } }), claude(OK)],
  ["turned-off", "a broken server that is off", codex({ command: "no-such-server", enabled: false }), codex(OK)],
  ["blocked", "a deny list", { ...claude(OK), "~/.claude/settings.json": { deniedMcpServers: [{ serverName: "s" }] } }, claude(OK)],
  ["blocked", "a managed allow-list", { ...codex(OK), "../etc/codex/requirements.toml": "[mcp_servers]\n" }, codex(OK)],

  ["claude-blanked-variable", "in a header", { ...claude(http({ "x-key": "${NPM_TOKEN}" })), env: { NPM_TOKEN: "1" } }, { ...claude(node("${NPM_TOKEN}")), env: { NPM_TOKEN: "1" } }],
  ["entry-tools-list", "in a remote entry", claude({ ...http(), tools: ["*"] }), claude(http()), { fixed: true }],
  ["entry-tools-list", "in a stdio entry", claude({ ...OK, tools: ["a"] }), claude({ ...OK, tools: ["*"] }), { fixed: "clean", severity: "warning" }],
  ["claude-rule-spelling", "a dot", denying("mcp__s__files.search"), denying("mcp__s__files_search"), { fixed: true }],
  ["claude-settings-ignored", "deny as text", text(SETTINGS, { permissions: { deny: "Bash" } }), denying("Bash")],
  ["claude-settings-ignored", "disabledMcpServers", text(SETTINGS, { disabledMcpServers: ["s"] }), text(SETTINGS, {})],
  ["claude-project-key", "a trailing slash", filedUnder("/"), filedUnder("")],
  ["gemini-dropped-variable", "PYTHONPATH", gemini({ ...OK, env: { PYTHONPATH: "src" } }), claude({ ...OK, env: { PYTHONPATH: "src" } }), { fixed: "clean" }],
  ["gemini-mangled-value", "a $ in the value", { ...gemini({ ...OK, env: { P: "$A_B" } }), env: { A_B: "se$cret" } }, { ...gemini(node("$A_B")), env: { A_B: "se$cret" } }],
  ["gemini-mangled-value", "on its way to the launcher", { ...gemini({ ...launcher("{{A_B}}"), env: { A_B: "${A_B}" } }), env: { A_B: "se$cret" } }, { ...gemini({ ...launcher("{{A_B}}"), env: { A_B: "${A_B}" } }), env: { A_B: "5$" } }],
  ["gemini-version", "http beside url", withGemini("0.22.2", { url: URL, type: "http" }), withGemini("0.22.2", { httpUrl: URL }), { fixed: true }],
  ["gemini-version", "stdio", withGemini("0.22.4", { ...OK, type: "stdio" }), withGemini("0.24.0", { ...OK, type: "stdio" }), { fixed: "clean" }],
  ["gemini-version", "SSE that only the type tells", withGemini("0.22.2", { url: URL, type: "sse" }), withGemini("0.220.0", { url: URL, type: "sse" })],
  ["gemini-type", "an unknown type", gemini({ url: URL, type: "streamable-http" }), gemini({ url: URL, type: "http" }), { fixed: true }],
  ["gemini-empty-allow-list", "empty", gemini(OK, { mcp: { allowed: [] } }), gemini(OK, { mcp: { excluded: [] } })],
  ["gemini-empty-allow-list", "two that share no server", { ...gemini(OK, { mcp: { allowed: ["s"] } }), "~/.gemini/settings.json": { mcpServers: { t: OK }, mcp: { allowed: ["t"] } } }, gemini(OK), { also: "auto-approval" }],
  ["gemini-policy-ignored", "a rule without toolName", text("~/.gemini/policies/p.toml", '[[rule]]\nmcpName = "s"\ndecision = "deny"\npriority = 1'), text("~/.gemini/policies/p.toml", '[[rule]]\ntoolName = "glob"\ndecision = "deny"\npriority = 1')],
  ["gemini-switch-key", "upper case", text("~/.gemini/mcp-server-enablement.json", { S: { enabled: false } }), text("~/.gemini/mcp-server-enablement.json", { s: { enabled: false } }), { fixed: true }],
  ["gemini-subdirectory", "below the root", inSubdirectory(gemini(OK)), gemini(OK)],
  ["subdirectory", "an extension that is off here", ...[true, false].map((isOff) => (box) => inSubdirectory({ ...extension(OK), "~/.gemini/extensions/extension-enablement.json": { e: { overrides: isOff ? [`!${box.project}/below/*`] : [] } }, env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } })(box))],
  ["zed-profile", "Ask as the default", zed({ default_profile: "ask" }), zed({ default_profile: "ask", profiles: { ask: { enable_all_context_servers: true } } })],
  ["zed-profile", "a profile for another server", ...["t", "s"].map((name) => zed({ default_profile: "p", profiles: { p: { context_servers: { [name]: { tools: { read: true } } } } } }))],
  ["codex-cannot-start", "a profile key", text(`~/${CODEX}`, 'profile = "p"\n'), text(`~/${CODEX}`, "")],
  ["codex-cannot-start", "a missing home", { env: { CODEX_HOME: "gone" } }, { env: { CODEX_HOME: ".git" } }],
  ["codex-inherited-setting", "stale arguments", { ...codex({ command: "sh" }), ...codex(node("-v"), `~/${CODEX}`) }, codex({ command: "sh" }), { message: /args/, also: "shadowed" }],
  ["secret-literal", "in OpenCode's environment", opencode({ s: { ...LOCAL, environment: { TOKEN } } }), opencode({ s: { ...LOCAL, environment: { TOKEN: "{env:A_B}" } } }, { env: { A_B: "1" } }), { fixed: "clean" }],
  ["reference-literal", "in VS Code, which fills in its inputs", ...["${process.env.A}", "${input:a}"].map((arg) => ({ ".mcpctl.json": { agents: ["vscode"] }, ".vscode/mcp.json": { servers: { s: node(arg) } } }))],
  ["folder-blocked", "an empty .codex", { ...claude(OK), ".codex": "" }, claude(OK), { message: /^\.codex is a file/ }],
  ["command-not-found", "an entry's own PATH", claude({ ...OK, env: { PATH: "/bin/sh" } }), claude(OK), { message: /env\.PATH.*names a file/ }],
  ["command-not-found", "installed off PATH", withProgram("~/.nvm/versions/node/v22.1.0/bin/shop", { command: "shop" }), claude(OK), { message: /installed in .*v22\.1\.0/ }],
  ["container-stdin", "no -i", running("docker run --rm shop -i"), running("docker run -i --rm shop -i"), { fixed: true }],
  ["container-stdin", "compose up", running("docker compose -f up up shop"), running("docker compose -f up run --rm -T shop")],
  ["container-stdin", "compose in the background", running("docker-compose run --no-deps -d shop"), running("docker-compose run --no-deps shop"), { fixed: true }],
  ["container-stdin", "a terminal", running("podman container run -it shop"), running("podman container run -i shop"), { fixed: true }],
  ["container-stdin", "detached", running("docker --context c exec -d shop serve"), running("docker --context c exec -i shop serve"), { fixed: true }],
  ["container-variable", "no -e", running("docker run -i shop", { env: { A: "1", DOCKER_HOST: "h" } }), running("docker run -e A -i shop", { env: { A: "1", DOCKER_HOST: "h" } }), { fixed: true }],
  ["container-variable", "-e after the image", running("docker run -i shop -e A_B", { env: { A_B: "1" } }), running("docker run -i --env=A_B shop", { env: { A_B: "1" } }), { message: /after the image/ }],
  ["container-variable", "withheld", running("docker run -ie SHOP_TOKEN shop", {}, codex, SHOP), running("docker run -ie SHOP_TOKEN shop", { env_vars: ["SHOP_TOKEN"] }, codex, SHOP), { fixed: true }],
  ["variable-unset", "for a container", running("docker run -i -e SHOP_TOKEN shop"), running("docker run -i -e SHOP_TOKEN shop", {}, claude, SHOP), { severity: "warning" }],
  ["placeholder", "in an argument", claude(node("--api-key", "YOUR_API_KEY")), claude(node("--yourself", "${YOUR_API_KEY:-a}"))],
  ["placeholder", "in a header", claude(http({ Authorization: "Bearer <token>" })), claude(http({ Link: "<b>" }))],
  ["placeholder", "that looks like a secret", claude({ ...OK, env: { API_KEY: "sk-xxxxxxxx" } }), claude({ ...OK, env: { MASK: "xxxxxxxx" } })],
  ...["{{API_KEY}}", "[api key]", "<paste it>", "enter-api-key", "yourApiKey", "<<key>>", "<你的密钥>", "YOUR_CREDENTIALS", "my-api-key"].map((API_KEY) => ["placeholder", API_KEY, claude({ ...OK, env: { API_KEY } }), claude({ ...OK, env: { FORMAT: "{{name}}" } }), { message: /placeholder "[^*]/ }]),
  ["placeholder", "a header as an argument", claude(node("--header", "Authorization: Bearer ")), claude(node("--header", "Accept: xxx"))],
  ["placeholder", "a URL's parameter", claude(node("https://a.test/?apiKey=")), claude(node("https://a.test/?page="))],
  ["placeholder", "inside JSON", claude({ ...OK, env: { HEADERS: '{"Authorization": "Bearer ntn_xxxx"}' } }), claude({ ...OK, env: { HEADERS: '{"Accept": ""}' } })],
  ["placeholder", "a path", claude(node("--root", "/path/to/files")), claude(node("--root", "/srv/path/to/files"))],
  ["placeholder", "an empty key", claude({ ...OK, env: { API_KEY: "" } }), claude({ ...OK, env: { DB_PASSWORD: "" } }), { message: /empty/ }],
  ["display-missing", "withheld", running("npx @playwright/mcp@latest", {}, codex, DESKTOP), running("npx @playwright/mcp@latest", { env_vars: ["DISPLAY"] }, codex, DESKTOP), { hint: /"DISPLAY" to its env_vars/ }],
  ["display-missing", "no desktop", running("npx -y chrome-devtools-mcp"), running("npx -y chrome-devtools-mcp --headless"), { severity: "info" }],
  ["script-crlf", "a #! line", withProgram("s", { command: "./s" }, "#!/bin/sh\r\n"), withProgram("s", { command: "./s" }), { severity: "error" }],
  ["script-crlf", "a shell's script", withProgram("s.sh", { command: "sh", args: ["s.sh"] }, "a\r\n"), withProgram("s.py", node("s.py"), "#!/bin/python\r\n"), { severity: "warning" }],
  ["codex-trust-key", "a trailing slash", trustKey("/"), trustKey("")],
  ["copilot-withheld-variable", "GITHUB_TOKEN", inCopilot("GITHUB_TOKEN"), inCopilot("GH_TOKEN")],
  ["opencode-merged-entry", "a user's variable", opencode({ s: LOCAL }, { "~/.config/opencode/opencode.json": { mcp: { s: withValue("a") } } }), opencode({ s: LOCAL }), { message: /environment\.A/, also: "shadowed" }],
  ["opencode-rule-overruled", "a user's question for all tools", askingBeside({ tools: { s_drop: false } }), askingBeside({ permission: { s_drop: "deny" } })],
  ["opencode-substitution", "a missing file", opencode({ s: withValue("{file:key}") }), opencode({ s: withValue("{file:key}") }, { key: "k" })],
  ["opencode-substitution", "a quote in a value", opencode({ s: withValue("{env:A}") }, { env: { A: 'hunter2"' } }), opencode({ s: withValue("{env:A}") }, { env: { A: "a" } })],
  ["opencode-versions-differ", "a switch alone", opencode({ s: { enabled: false } }), opencode({}), { also: "turned-off" }],
  ["opencode-versions-differ", "an SSE server", opencode({ s: { type: "remote", url: "https://example.test/sse" } }), opencode({ s: { type: "remote", url: URL } }), { fixed: "clean" }],
  ["vscode-shared-file", "a server of Claude's alone", { ...claude(OK), ".mcpctl.json": { agents: ["vscode"] } }, { ...claude(OK), ".mcpctl.json": { agents: ["vscode"] }, ".vscode/mcp.json": { servers: { s: OK } } }],
  ["kilo-file-ignored", "version 2's layout", opencode({ servers: { s: LOCAL } }, {}, "kilo"), opencode({ s: LOCAL }, {}, "kilo"), { effect: "It does not get s." }],
  ["file-refused", "a reference in Kilo's project file", opencode({}, { "kilo.json": { mcp: { s: withValue("{env:HOME}") } } }, "kilo"), opencode({ s: LOCAL }, {}, "kilo"), { line: 9 }],
  ["entry-invalid", "a command line as text in OpenCode", opencode({ s: { ...LOCAL, command: "node" }, t: LOCAL }), opencode({ s: LOCAL }), { server: "s" }],
];
