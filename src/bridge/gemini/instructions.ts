import { stringify } from "smol-toml";
import type { Attachment, Exchange, Setup } from "../backend.ts";

/** What Gemini is told, and what it is allowed. */
export interface Instructions {
  readonly system: string;
  readonly policy: string;
}

/** The two highest priorities that a policy file may use, so that no setting outranks these rules. */
function denyAllBut(...exceptions: object[]): string {
  const rules = exceptions.map((rule) => ({ ...rule, priority: 999 }));
  return stringify({ rule: [{ toolName: "*", decision: "deny", priority: 998 }, ...rules] });
}

export function readOnlyInstructions({ systemPrompt, project }: Setup): Instructions {
  if (!project) return { system: `${systemPrompt}\n\nYou have no access to files.`, policy: denyAllBut() };
  return {
    system: `${systemPrompt}\n\nYou can list and read the project's files, but not change them or run commands. Reading a file with secrets, or one outside the project, is refused: go on without it.`,
    // Each read is put to the bridge. grep_search stays denied: it does not say which files it will show.
    policy: denyAllBut(
      { toolName: ["list_directory", "glob"], decision: "allow" },
      { toolName: "read_file", decision: "ask_user" },
    ),
  };
}

export function sandboxInstructions({ systemPrompt, project }: Setup): Instructions {
  const contents = project ? "a copy of the project, without its secrets and ignored files" : "empty";
  const toolName = [
    "run_shell_command",
    "write_file",
    "replace",
    "read_file",
    "list_directory",
    "glob",
    "grep_search",
  ];
  return {
    system: `${systemPrompt}\n\nYou are in a sandbox and may run code. The working directory is ${contents}. It is discarded afterwards, so put every result in your answer.`,
    policy: denyAllBut({ toolName, decision: "allow", allowRedirection: true }),
  };
}

/** A prompt's text. It never starts with the caller's words, which Gemini CLI could take for a command. */
export function composePrompt(
  message: string,
  attachments: readonly Attachment[],
  unseen: readonly Exchange[],
): string {
  const earlier = unseen.map(
    ({ message, answer }) => `<user>\n${message}\n</user>\n<you>\n${answer}\n</you>`,
  );
  const files = attachments.map((file) =>
    "text" in file
      ? `<file path=${JSON.stringify(file.name)}>\n${file.text}\n</file>`
      : `<file path=${JSON.stringify(file.name)} type="${file.mimeType}"/>`,
  );
  const section = (title: string, items: string[]) =>
    items.length > 0 ? [`${title}:\n${items.join("\n")}`] : [];
  return [
    ...section("Earlier in this conversation", earlier),
    ...section("Attached files", files),
    ...section("Message", [message]),
  ].join("\n\n");
}
