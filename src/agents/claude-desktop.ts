import { existsSync, readdirSync } from "node:fs";
import { isBridge } from "../bridge/registration.ts";
import type { Host } from "../model/host.ts";
import { applicationData, pathsOf } from "../system/directories.ts";
import type { EntryContent } from "./entry.ts";
import { DeclaredConfiguration } from "./kit/configuration.ts";
import type { FileLocation } from "./kit/declaration.ts";
import { defineAgent } from "./kit/define-agent.ts";

const TITLE = "Claude Desktop";
const FILE = "claude_desktop_config.json";
const OWN_BRIDGE = "it holds this machine's PATH (`mcpctl add gemini` gives each agent an entry of its own)";

/** The packaged Windows app reads a private copy of the roaming folder, and no longer the real one. */
function onWindows(host: Host, local: string, roaming: string): string {
  const { join } = pathsOf(host);
  const packaged = join(local, "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming", "Claude");
  const [own, usual] = [join(packaged, FILE), join(roaming, "Claude", FILE)];
  // Until that copy has the file, Windows lets the app see the real folder's.
  return existsSync(own) || (existsSync(packaged) && !existsSync(usual)) ? own : usual;
}

/** WSL adds the Windows user's own folders to PATH. Failing that, a sole profile with the file is theirs. */
function seenFromWsl(host: Host): string | undefined {
  const { join } = pathsOf(host);
  const users = join(host.systemRoot, "mnt", "c", "Users");
  const onPath = /(?:^|:)([^:]+\/Users\/[^/:]+)\/AppData\//.exec(host.env.PATH ?? "")?.[1];
  const profiles = onPath
    ? [onPath]
    : existsSync(users)
      ? readdirSync(users).map((name) => join(users, name))
      : [];
  const found = profiles
    .map((profile) => onWindows(host, join(profile, "AppData", "Local"), join(profile, "AppData", "Roaming")))
    .filter((path) => onPath || existsSync(path));
  return found.length === 1 ? found[0] : undefined;
}

export function configLocation(host: Host): FileLocation {
  const { join } = pathsOf(host);
  if (host.platform === "win32") {
    const local = host.env.LOCALAPPDATA || join(host.home, "AppData", "Local");
    return { path: onWindows(host, local, applicationData(host)) };
  }
  const path = join(applicationData(host), "Claude", FILE);
  const outside = host.env.WSL_DISTRO_NAME && !existsSync(path) ? seenFromWsl(host) : undefined;
  const refusal = `${TITLE} runs on Windows and cannot start this system's commands; run mcpctl there`;
  return outside ? { path: outside, refusal } : { path };
}

/** Its entry of the bridge holds values where the others hold references, so sync must not compare them. */
class DesktopConfiguration extends DeclaredConfiguration {
  protected override contentsNamed(name: string): EntryContent[] {
    return super.contentsNamed(name).map((content) => {
      const { server } = content;
      const holdsValues = server?.transport === "stdio" && isBridge(server) && server.env.has("PATH");
      return holdsValues ? { ...content, agentOnlyReason: OWN_BRIDGE } : content;
    });
  }
}

export const claudeDesktop = defineAgent({
  id: "claude-desktop",
  title: TITLE,
  checkedWith: "Its maker's docs only.",
  tables: [
    { scope: "user", file: configLocation, key: "mcpServers", refuses: ["bom", "comment", "trailing-comma"] },
  ],
  dialect: {
    keys: { command: "command", args: "args", env: "env" },
    transports: { stdio: {} },
  },
  launch: { path: "desktop", variables: "none", directory: "unknown" },
  refine: { configuration: (...parts) => new DesktopConfiguration(...parts) },
});
