import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { GEMINI_SETTINGS, startGeminiApi } from "./gemini-api.ts";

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
    ...GEMINI_SETTINGS,
    security: { ...settings.security, ...GEMINI_SETTINGS.security },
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
    const api = await startGeminiApi();
    const { code, stderr } = await box.run("gemini", ["--approval-mode=yolo", "-m", "flash", "-p", "hello"], {
      cwd,
      env: { ...api.env, ...env, GEMINI_CLI_HOME: homeForOneRun(box, env?.GEMINI_CLI_HOME) },
    });
    api.close();
    const offered = api.requests.flatMap(({ tools }) => tools);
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
