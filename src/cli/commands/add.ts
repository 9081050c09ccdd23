import type { Command } from "commander";
import { UserError } from "../../model/errors.ts";
import { planAdd } from "../../operations/add.ts";
import { type Addition, isRefused } from "../../operations/addition.ts";
import { BRIDGE_NAME } from "../../operations/bridge-entry.ts";
import { refuseEditorSpellings } from "../../operations/editor-spellings.ts";
import { defaultScope } from "../../operations/receivers.ts";
import { fromHere, relocatedAddition } from "../../operations/relocate.ts";
import { Workspace } from "../../workspace/workspace.ts";
import {
  type Added,
  type AddingOptions,
  addOptionsOf,
  bridgeAddition,
  withAdding,
  withSecretsOffered,
} from "../adding/additions.ts";
import { resolveForeignFlags, withForeignFlags } from "../adding/foreign-flags.ts";
import { checkRegistryUse, type RegistryFlags, withRegistryFlags } from "../adding/registry-arguments.ts";
import {
  ADD_USAGE,
  type ServerFlags,
  serverFromFlags,
  typedValues,
  withServerFlags,
} from "../adding/server-flags.ts";
import { type Source, sourceOf } from "../adding/source.ts";
import { carryOut, type Job } from "../carry-out.ts";
import { focusOf, withExamples, withNotes } from "../options.ts";
import type { Session } from "../session.ts";

export { arrangeAddArguments as arrange } from "../adding/arguments.ts";

interface Options extends AddingOptions, ServerFlags, RegistryFlags {
  readonly description?: string;
}

async function addOne(session: Session, given: Addition, options: Options): Promise<Added | undefined> {
  const { name } = given;
  const { trust: autoApprove, description } = options;
  const additions = await withSecretsOffered(session, options, [{ ...given, autoApprove, description }]);
  const job: Job = {
    title: `add ${name}`,
    plan: (workspace) => planAdd(workspace, additions, addOptionsOf(options)),
    whenIdle: `${name} is already there.`,
  };
  const [addition] = additions;
  const outcome =
    options.clientSecret && addition && !isRefused(addition)
      ? await (await import("../adding/client-secret.ts")).addWithClientSecret(
          session,
          options,
          addition,
          job,
        )
      : await carryOut(session, options, job);
  return outcome && { outcome };
}

async function add(session: Session, source: Source, options: Options): Promise<Added | undefined> {
  checkRegistryUse(session.host, source, options);
  refuseEditorSpellings([], [...typedValues(options), ...(options.input ?? [])]);
  switch (source.kind) {
    case "registry":
      return (await import("../adding/registry.ts")).addFromRegistry(session, source, options);
    case "bridge":
      return addOne(session, await bridgeAddition(session, options), options);
    case "link":
      return (await import("../adding/link.ts")).addLink(session, source, options);
    case "snippet":
      return (await import("../adding/pasting.ts")).addSnippet(session, source, options);
    case "server": {
      const server = serverFromFlags(source.target, options);
      const name = source.name ?? (await import("../../operations/suggested-name.ts")).suggestedName(server);
      const workspace = new Workspace(session.host);
      const relocation = fromHere(workspace, defaultScope(focusOf(options)));
      const addition = relocatedAddition(workspace, { name, server, serverFor: () => server }, relocation);
      return addOne(session, addition, options);
    }
    case "wizard": {
      if (!session.terminal.isInteractive || options.yes || options.json)
        throw new UserError("usage", "the server needs a name", ADD_USAGE);
      const answers = await (await import("../adding/wizard.ts")).runWizard(session, options);
      const added = await add(session, answers.source, answers.options);
      if (added) await (await import("../adding/check.ts")).checkAdded(session, answers.options, added);
      return added;
    }
  }
}

export function define(command: Command, session: Session): void {
  withAdding(withRegistryFlags(withServerFlags(withForeignFlags(command))))
    .description("add a server to your agents")
    .argument(
      "[name]",
      `a registry name, or "${BRIDGE_NAME}" for the bridge, stands alone; none starts a wizard`,
    )
    .argument("[target...]", "a command, URL, @scope/package or install link")
    .option("--description <text>", "a note, for agents that keep one")
    .action(async (_name, _target, options: Options) => {
      await add(session, sourceOf(command.args, options.url), resolveForeignFlags(options));
    });
  withNotes(
    command,
    "The name may be left out before a URL, an @scope/package, or a command that starts with npx, uvx, " +
      "bunx or pnpx.",
    "If a different server has the name, add shows both and writes nothing. --force replaces it, but " +
      "keeps its tool filter unless you give a new one, leaves it off if it was off, and withdraws its " +
      "auto-approval unless you give --trust.",
    "A time without a unit is seconds below 1000, and milliseconds from there. Only --exclude-tools " +
      "takes * for any text.",
  );
  withExamples(
    command,
    "mcpctl add gemini --agent claude --scope project",
    "mcpctl add io.github.owner/server --via npm --name notes",
    "mcpctl add files -- npx -y @modelcontextprotocol/server-filesystem .",
    "mcpctl add docs https://example.com/mcp -H 'Authorization: Bearer ${TOKEN}'",
    "mcpctl add claude mcp add --transport http docs https://example.com/mcp",
  );
}
