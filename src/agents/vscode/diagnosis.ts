import type { Diagnosis, Rule } from "../diagnosis.ts";
import { PROJECT_FILE, readFromSharedFile } from "./shared-file.ts";

const SHARED_FILE_RULE: Rule = {
  id: "vscode-shared-file",
  severity: "info",
  summary: "Newer releases of VS Code start a server of .mcp.json that their own file lacks.",
  *files({ context, stepToOwnEntry }) {
    for (const { name, file } of readFromSharedFile(context)) {
      yield {
        scope: "project",
        file,
        path: ["mcpServers", name],
        server: name,
        message: `It has no entry in ${PROJECT_FILE}, so newer releases of VS Code read this one.`,
        effect: "Claude Code's rules and switches do not apply there.",
        hint: [stepToOwnEntry(name, file), ", or turn it off in VS Code's list of servers."],
      };
    }
  },
};

export function refineDiagnosis(declared: Diagnosis): Diagnosis {
  return { ...declared, rules: [SHARED_FILE_RULE] };
}
