import type { Command } from "commander";
import { type Addition, planAdd } from "../../manage/add.ts";
import { BRIDGE_NAME, bridgeServer } from "../../manage/bridge-entry.ts";
import type { WritePolicy } from "../../workspace/draft.ts";
import { carryOut } from "../carry-out.ts";
import {
  type SelectionOptions,
  selectionOf,
  type WriteOptions,
  withExamples,
  withPolicy,
  withSelection,
  withWriting,
} from "../options.ts";
import { type ServerFlags, serverFromFlags, stdioServer, withServerFlags } from "../server-flags.ts";
import type { Session } from "../session.ts";

export { arrangeAddArguments as arrange } from "../add-arguments.ts";

interface Options extends SelectionOptions, WriteOptions, WritePolicy, ServerFlags {
  readonly force?: boolean;
  readonly trust?: boolean;
  readonly description?: string;
}

function serverFor(
  session: Session,
  name: string,
  target: string[],
  options: Options,
): Addition["serverFor"] {
  if (name === BRIDGE_NAME && target.length === 0 && options.url === undefined) {
    return (agent) => stdioServer(bridgeServer(session.host, agent), options);
  }
  const server = serverFromFlags(target, options);
  return () => server;
}

export function define(command: Command, session: Session): void {
  withWriting(withPolicy(withServerFlags(withSelection(command))))
    .description("add a server to your agents")
    .argument("<name>", `the server's name; "${BRIDGE_NAME}" alone is the bundled bridge`)
    .argument("[target...]", "a command with its arguments, or a URL")
    .option("--trust", "let its tools run without asking")
    .option("--description <text>", "a note, for agents that keep one")
    .option("--force", "replace a different server of that name")
    .action(async (name: string, target: string[], options: Options) => {
      const { trust: autoApprove, description } = options;
      const addition = {
        name,
        serverFor: serverFor(session, name, target, options),
        autoApprove,
        description,
      };
      await carryOut(session, options, {
        title: `add ${name}`,
        plan: (workspace) => planAdd(workspace, [addition], { ...options, ...selectionOf(options) }),
        whenIdle: `${name} is already there.`,
      });
    });
  withExamples(
    command,
    "mcpctl add gemini --agent claude --scope project",
    "mcpctl add files -- npx -y @modelcontextprotocol/server-filesystem .",
    "mcpctl add docs https://example.com/mcp -H 'Authorization: Bearer ${TOKEN}'",
  );
}
