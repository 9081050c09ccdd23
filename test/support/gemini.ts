import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { listen } from "./servers.ts";

const TRUSTED_FOLDERS = "~/.gemini/trustedFolders.json";
const LISTED =
  /^[✓✗○⛔…] (.*?)(?: \(from [^)]*\))?: .*? - (Connected|Connecting|Disconnected|Disabled|Blocked)$/gms;

/** Gemini prints its listing on stderr, and only warns about settings that break its schema. */
async function listing(box, options) {
  const { code, stderr } = await box.run("gemini", ["mcp", "list"], options);
  const listed = [...stderr.matchAll(LISTED)].map(([, name, state]) => [name, state.toLowerCase()]);
  const refused = code !== 0 || stderr.includes("Invalid configuration in");
  return { states: Object.fromEntries(listed), problems: refused ? [stderr] : [] };
}

/** Only the user's settings can choose a sign-in and stop usage reports, so a run gets a copy of them. */
function homeForOneRun(box, source = box.home) {
  const home = mkdtempSync(join(box.root, "gemini-"));
  for (const name of [".gemini", ".env"]) {
    if (box.exists(join(source, name)))
      cpSync(join(source, name), join(home, name), { recursive: true, dereference: true });
  }
  const file = join(home, ".gemini/settings.json");
  const settings = box.exists(file) ? box.data(file) : {};
  box.write(file, {
    ...settings,
    security: { ...settings.security, auth: { selectedType: "gemini-api-key" } },
    privacy: { usageStatisticsEnabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  });
  return home;
}

export const gemini = {
  trust(box) {
    const folders = box.exists(TRUSTED_FOLDERS) ? box.data(TRUSTED_FOLDERS) : {};
    box.write(TRUSTED_FOLDERS, { ...folders, [box.project]: "TRUST_FOLDER" });
  },

  async list(box, options) {
    const { states, problems } = await listing(box, options);
    if (problems.length > 0) throw new Error(`Gemini refused its configuration: ${problems}`);
    return states;
  },

  /** Without a terminal, Gemini offers only the tools that need no approval; yolo mode approves them all. */
  async tools(box, { env, cwd } = {}) {
    const offered = [];
    const api = await listen(async (request, response) => {
      const { tools = [] } = await json(request);
      offered.push(...tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name));
      const candidates = [{ content: { role: "model", parts: [{ text: "ok" }] }, finishReason: "STOP" }];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(`data: ${JSON.stringify({ candidates })}\n\n`);
    });
    const model = { GOOGLE_GEMINI_BASE_URL: api.origin, GEMINI_API_KEY: "test" };
    const { code, stderr } = await box.run("gemini", ["--approval-mode=yolo", "-m", "flash", "-p", "hello"], {
      cwd,
      env: { ...model, ...env, GEMINI_CLI_HOME: homeForOneRun(box, env?.GEMINI_CLI_HOME) },
    });
    api.close();
    if (code !== 0 || offered.length === 0) throw new Error(`Gemini asked its model nothing: ${stderr}`);
    return [...new Set(offered)].filter((name) => name.startsWith("mcp_")).sort();
  },

  toolName: (server, tool) => `mcp_${server}_${tool}`.replace(/[^\w.:-]/g, "_"),

  /** In a folder it distrusts, Gemini lists every server and connects to none. */
  async loads(box, { env } = {}) {
    const { states, problems } = await listing(box, { env: { ...env, GEMINI_CLI_TRUST_WORKSPACE: "false" } });
    return { accepted: problems.length === 0, names: Object.keys(states).sort(), problems };
  },
};
