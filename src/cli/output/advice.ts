import { type Advice, type Message, textOf } from "../../model/message.ts";
import type { Scope, ToolFilter } from "../../model/server.ts";
import { listOf } from "../../model/words.ts";

/** A word as it must be typed. Double quotes work in cmd.exe too, but a POSIX shell expands some signs within them. */
function typed(word: string): string {
  if (/^[\w@:,./-]+$/.test(word)) return word;
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

function filterOptions({ includeTools = [], excludeTools }: ToolFilter): string {
  return Object.entries({ include: includeTools, exclude: excludeTools })
    .filter(([, tools]) => tools.length > 0)
    .map(([option, tools]) => `--${option} ${typed(tools.join(","))}`)
    .join(" ");
}

/** Storing the value cures nothing until the entries refer to it, so both ways here rewrite them. */
function waysToStore(variable: string, name: string, scope: Scope): string {
  const onTerminal = "`mcpctl sync` on a terminal offers to move it to the secret store";
  const inScript = `run \`mcpctl secret set ${variable}\`, then \`mcpctl add ${name} --force --scope ${scope}\` with '\${secret:${variable}}' in its place`;
  return scope === "local" ? inScript : `${onTerminal}; or ${inScript}`;
}

function wordAdvice(advice: Advice): string {
  switch (advice.step) {
    case "name-agent":
      return "Name one with --agent.";
    case "select-for-user":
      return `\`mcpctl agents add ${advice.agents.join(" ")} --scope user\``;
    case "leave-agent-out":
      return "Leave it out of --agent.";
    case "use-agent":
      return `--agent ${advice.agent}`;
    case "use-scope":
      return `--scope ${advice.scopes.join(" or ")}`;
    case "move-from":
      return `--from ${advice.scopes.join(" or ")}`;
    case "add-anew":
      return `\`mcpctl add ${advice.name} --force\` replaces it with a server of the other kind.`;
    case "choose-agent-or-scope":
      return "Choose one with --agent or --scope.";
    case "add-by-force":
      return "add it with --force";
    case "convert-in-place":
      return "To convert the entry in place instead, import it with --force.";
    case "replace":
      return "Replace it with --force";
    case "allow-secrets":
      return "pass --allow-secrets";
    case "give-json":
      return "Put --args before a JSON object.";
    case "store-variable":
      return waysToStore(advice.variable, advice.name, advice.scope);
    case "allow-widening":
      return "--allow-widening agrees to that";
    case "allow-launcher":
      return "--native-only rules out the launcher";
    case "keep-approval":
      return "--trust keeps that.";
    case "approve-all":
      return "--trust lets all its tools run unasked";
    case "prefer-agent":
      return "Make them agree, or choose one with `mcpctl sync --prefer <agent>`.";
    case "prune-or-restore":
      return "--prune removes it here too, and --restore puts it back";
    case "settle-deletion":
      return "Run `mcpctl sync` with --prune or --restore, or keep it where it is with `mcpctl pin`.";
    case "resolve-merge":
      return "Run `mcpctl sync --resolve`, or merge both sides by hand and delete the <<<<<<<, ======= and >>>>>>> lines.";
    case "resolve-repeat":
      return "In a project's file, `mcpctl sync --resolve` merges them.";
    case "sync-from":
      return `\`mcpctl sync --from ${advice.agent}\` copies that agent's servers.`;
    case "import-from":
      return advice.agents.length > 0
        ? `--from takes the path of a file, or an agent: ${advice.agents.join(", ")}.`
        : "--from takes the path of a file too.";
    case "use-file":
      return `--from ${advice.path}`;
    case "import-server":
      return `\`mcpctl import ${advice.name} --from ${advice.path} --agent ${advice.agent}\``;
    case "convert":
      return `\`mcpctl import ${advice.names.map(typed).join(" ")} --from ${advice.from} --agent ${advice.agents.join(",")} --scope ${advice.scope}\` converts ${listOf(advice.names)} for the other agents.`;
    case "restore-filter":
      return `\`mcpctl tools ${typed(advice.name)} ${filterOptions(advice.filter)} --scope ${advice.scope}\` puts the restriction back.`;
    case "sync-widening":
      return `\`mcpctl sync --scope ${advice.scope} --allow-widening\` agrees to that.`;
    case "pin":
      return `\`mcpctl pin ${advice.name} --agent ${advice.agents.join(",")} --scope ${advice.scope}\` keeps it there`;
    case "remove":
      return `\`mcpctl remove ${advice.name} --agent ${advice.agents.join(",")} --scope ${advice.scope}\` deletes it`;
    case "disable":
      return `\`mcpctl disable ${advice.name} --agent ${advice.agent} --scope ${advice.scope}\` turns it off there alone`;
    case "rename":
      return `\`mcpctl rename ${advice.name} ${advice.to} --scope ${advice.scope}\``;
    case "move-alone":
      return `--agent ${advice.agent} moves it alone`;
    case "move-to-project":
      return `To share: \`mcpctl move ${advice.name} --from local --to project\`.`;
    case "reset-filter":
      return `\`mcpctl tools ${advice.name} --reset\` lifts it.`;
    case "pick-tools":
      return `\`mcpctl tools ${advice.name} --pick\` sets both.`;
    case "exclude-tool":
      return `hide the tool with \`mcpctl tools ${advice.name} --exclude\`.`;
    case "add-as-url":
      return "Add it again with `mcpctl add --force <name> <url>`.";
    case "add-as-sse":
      return "add it again with --transport sse.";
    case "add-with-directory":
      return "Add the server again with --server-cwd";
    case "fix-callback-port":
      return "The port varies, unless you give --callback-port.";
    case "other-callback-port":
      return "give another with --callback-port.";
    case "give-client":
      return "pass --client-id and --callback-port.";
    case "doctor-fix":
      return "Run `mcpctl doctor --fix`";
  }
}

/** A message as the command line says it, with the options that its advice takes. */
export function words(message: Message): string {
  return textOf(message, wordAdvice);
}

/** Each of the messages once. */
export function distinctWords(messages: readonly Message[]): string[] {
  return [...new Set(messages.map(words))];
}
