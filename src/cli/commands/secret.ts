import type { Command } from "commander";
import { checkSecretName, MAX_SECRET_BYTES, openSecretStore } from "../../launcher/secret-store.ts";
import { UserError } from "../../model/errors.ts";
import { type CommonOptions, type WriteOptions, withExamples, withWriting } from "../options.ts";
import { secretLocation } from "../output/secret-location.ts";
import { askSecret } from "../prompts/ask.ts";
import type { Session } from "../session.ts";

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    length += chunk.length;
    // The store refuses it; the rest need not be read.
    if (length > 2 * MAX_SECRET_BYTES) return Buffer.concat(chunks).toString();
  }
  try {
    // The decoder drops a BOM. The last line end comes from `echo` or an editor.
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r?\n$/, "");
  } catch {
    throw new UserError("the secret is not UTF-8 text", "Save it as UTF-8, or encode it in base64.");
  }
}

async function set(session: Session, name: string, { dryRun, json }: WriteOptions): Promise<void> {
  const { terminal } = session;
  checkSecretName(name);
  const store = await openSecretStore(session.host);
  const { location } = store;
  if (!dryRun)
    await store.set(name, await (process.stdin.isTTY ? askSecret(`Value of ${name}`) : readStdin()));

  if (json) return terminal.json({ name, location });
  const done = `${dryRun ? "Would store" : "Stored"} ${name} in ${secretLocation(session, location)}`;
  terminal.print(terminal.prose([`${done}. Refer to it as '\${secret:${name}}'.`]));
}

async function list({ host, terminal }: Session, { json }: CommonOptions): Promise<void> {
  const store = await openSecretStore(host);
  const names = await store.names();
  if (json) terminal.json({ secrets: names, location: store.location });
  else if (names.length > 0) terminal.print(names.map((name) => [name]));
  else terminal.warn([["No secrets are stored. `mcpctl secret set <name>` adds one."]]);
}

async function remove(
  { host, terminal }: Session,
  name: string,
  { dryRun, json }: WriteOptions,
): Promise<void> {
  checkSecretName(name);
  const store = await openSecretStore(host);
  const existed = dryRun ? (await store.names()).includes(name) : await store.remove(name);
  if (!existed) throw new UserError(`no secret named "${name}"`, "`mcpctl secret list` shows every name.");
  if (json) terminal.json({ name, location: store.location });
  else terminal.print([[`${dryRun ? "Would remove" : "Removed"} ${name}.`]]);
}

export function define(command: Command, session: Session): void {
  command.description("keep secrets out of configuration files");
  withWriting(command.command("set"))
    .description("store a secret, from a masked prompt or stdin")
    .argument("<name>")
    // Commander's own refusal would repeat a value that was given as an argument.
    .allowExcessArguments()
    .allowUnknownOption()
    .action((name: string, options: WriteOptions, { args }: Command) => {
      if (args.length === 1 && !name.startsWith("-")) return set(session, name, options);
      throw new UserError(
        "a secret is never an argument, which other users and your shell's history could see",
        "Give the name alone. The value is asked for, or read from stdin.",
      );
    });
  command
    .command("list")
    .description("print the names of the stored secrets")
    .action((options: CommonOptions) => list(session, options));
  withWriting(command.command("remove"))
    .description("delete a secret")
    .argument("<name>")
    .action((name: string, options: WriteOptions) => remove(session, name, options));
  withExamples(
    command,
    "mcpctl secret set GITHUB_TOKEN",
    "mcpctl add github -e 'TOKEN=${secret:GITHUB_TOKEN}' -- github-mcp-server stdio",
  );
}
