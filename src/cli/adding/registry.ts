import { openSecretStore } from "../../credentials/secret-store.ts";
import { describeServer, describeTarget } from "../../model/describe.ts";
import { UserError } from "../../model/errors.ts";
import { MASK } from "../../model/mask.ts";
import type { RemoteServer, Server } from "../../model/server.ts";
import { formatTemplate, plainText } from "../../model/template.ts";
import { listOf, sentence } from "../../model/words.ts";
import { planAdd } from "../../operations/add.ts";
import { defaultScope } from "../../operations/receivers.ts";
import { fromHere, relocatedAddition } from "../../operations/relocate.ts";
import type { Given } from "../../registry/fields.ts";
import { shortName } from "../../registry/name.ts";
import { inputsOf, type Recipe, serverOf } from "../../registry/recipe.ts";
import type { ServerRecord } from "../../registry/record.ts";
import { chooseWay, type Way } from "../../registry/ways.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut, mayAsk } from "../carry-out.ts";
import { focusOf } from "../options.ts";
import { type Line, styled } from "../output/line.ts";
import { secretLocation } from "../output/secret-location.ts";
import type { Session } from "../session.ts";
import { type Added, type AddingOptions, addOptionsOf, withSecretsOffered } from "./additions.ts";
import { addsServer } from "./client-secret.ts";
import type { RegistryFlags } from "./registry-arguments.ts";
import { Answers } from "./registry-inputs.ts";
import { askRegistry } from "./registry-online.ts";
import {
  parseHeader,
  parseValue,
  parseVariable,
  type ServerFlags,
  serverFromFlags,
  stdioServer,
} from "./server-flags.ts";
import type { RegistrySource } from "./source.ts";

type RegistryOptions = AddingOptions & ServerFlags & RegistryFlags & { readonly description?: string };

function givenBy(options: RegistryOptions): Given {
  const { transport, clientSecret, input = [], env = [], header = [], bearerTokenEnvVar } = options;
  if (transport || clientSecret) {
    const flag = transport ? "--transport" : "--client-secret";
    throw new UserError("usage", `${flag} does not apply to a registry name`, "Add the server by its URL.");
  }
  const pairs = input.map((text): [string, string] => {
    const [, name, value] = /^-*([^=]+)=(.+)$/s.exec(text) ?? [];
    if (name && value) return [name, value];
    throw new UserError("usage", "--input takes name=value", "For example: --input team=core");
  });
  return {
    inputs: new Map(pairs),
    variables: env.map((text) => parseVariable(text)[0]),
    headers: [...header.map((text) => parseHeader(text)[0]), ...(bearerTokenEnvVar ? ["Authorization"] : [])],
  };
}

function checkInputs({ inputs }: Given, { via, offered, recipe }: Way): void {
  const unknown = [...inputs.keys()].find((name) => !offered.includes(name));
  if (unknown !== undefined) {
    const hint = offered.length > 0 ? `It has ${listOf(offered, Infinity)}.` : "It has none.";
    throw new UserError("usage", `via ${via}, the server has no input "${unknown}"`, hint);
  }
  // Only the record says that this is a secret, so no later check would keep it out of a shared file.
  const isLiteral = (text?: string): boolean => !!text && plainText(parseValue(text)) !== undefined;
  const exposed = inputsOf(recipe).find(({ name, isSecret }) => isSecret && isLiteral(inputs.get(name)));
  if (exposed) {
    const hint = "Give '${VAR}' or '${secret:NAME}', or leave it out to be asked on a terminal.";
    throw new UserError(
      "usage",
      `the input "${exposed.name}" is a secret, so --input takes a reference`,
      hint,
    );
  }
}

/** The server with the command line's options laid over it. */
function withFlags(server: Server, flags: ServerFlags): Server {
  if (server.transport === "stdio") return stdioServer(server, flags);
  const { transport, url, headers } = server;
  const typed = serverFromFlags([], { ...flags, transport, url: formatTemplate(url) }) as RemoteServer;
  return { ...typed, url, headers: new Map([...headers, ...typed.headers]) };
}

/** The server with `<name>` where each input will be. */
export function outlineOf(recipe: Recipe): Server {
  return serverOf(recipe, new Map(inputsOf(recipe).map(({ name }) => [name, [`<${name}>`]])));
}

function summaryLines({ terminal }: Session, record: ServerRecord, server: Server): Line[] {
  const settings = [...describeServer(server)].filter(([key]) => /^(?:env|headers)\./.test(key));
  return [
    [styled("bold", record.name), ` ${record.version}`],
    ...(record.description ? terminal.prose(["  ", styled("dim", record.description)], "stderr") : []),
    [server.transport === "stdio" ? "  Runs " : "  Connects to ", describeTarget(server)],
    ...settings.map(([key, value]) => [`    ${key}: ${value}`]),
  ];
}

/** What to know before agreeing. */
function cautionsOf({ status, statusMessage }: ServerRecord, way: Way, others: readonly Way[]): string[] {
  const alternatives = others.map(({ via, recipe }) =>
    /^remote-/.test(via) ? `${via} (${describeTarget(outlineOf(recipe))})` : via,
  );
  return [
    ...(status === "deprecated"
      ? [sentence(`Its publisher has deprecated it${statusMessage && `: ${statusMessage}`}`)]
      : []),
    ...way.notes,
    ...(others.length > 0 ? [`--via also takes ${listOf(alternatives)}.`] : []),
  ];
}

export async function addFromRegistry(
  session: Session,
  source: RegistrySource,
  options: RegistryOptions,
): Promise<Added | undefined> {
  const { host, terminal } = session;
  const given = givenBy(options);
  const record = source.record ?? (await askRegistry(session, (registry) => registry.record(source.name)));
  const { way, others } = chooseWay(record, given, options.via);
  checkInputs(given, way);
  const name = options.name ?? shortName(source.name);
  const finish = (server: Server): Server => withFlags(server, options);
  const cautions = cautionsOf(record, way, others);
  const show = (server: Server): void =>
    terminal.warn([
      ...summaryLines(session, record, server),
      ...cautions.flatMap((caution) => terminal.prose(["  ", caution], "stderr")),
    ]);

  const asks = mayAsk(session, options);
  const answers = new Answers(session, name, way.recipe, given.inputs);
  if (asks) {
    // Nobody should type a secret before they have seen where it goes.
    show(outlineOf(way.recipe));
    await answers.ask(!options.nativeOnly);
  }
  const scope = defaultScope(focusOf(options));
  const server = await answers.complete(finish, scope);
  if (!asks && !options.json) show(server);

  const store = answers.secrets.size > 0 ? await openSecretStore(host) : undefined;
  const storedSecrets = [...answers.secrets.keys()];
  const notes = [...(options.json ? cautions : []), ...answers.notes];
  if (store) notes.push(`Kept in ${secretLocation(session, store.location)}: ${listOf(storedSecrets)}.`);
  const workspace = new Workspace(host);
  const addition = relocatedAddition(
    workspace,
    {
      name,
      server,
      serverFor: () => server,
      notes,
      autoApprove: options.trust,
      description: options.description,
    },
    fromHere(workspace, scope),
  );
  const additions = await withSecretsOffered(session, options, [addition]);
  // What looks like a secret is masked on the screen, so a record could hide code that way.
  const isUnseen =
    !asks || [...describeServer(outlineOf(way.recipe)).values()].some((text) => text.includes(MASK));
  const outcome = await carryOut(session, options, {
    title: `add ${name}`,
    plan: (current) => planAdd(current, additions, { ...addOptionsOf(options), isUnseen, storedSecrets }),
    question: asks ? `Add ${name}?` : undefined,
    whenIdle: `${name} is already there.`,
    async beforeWriting(outcome) {
      if (!addsServer(outcome)) return;
      for (const [secret, value] of answers.secrets) await store?.set(secret, value);
    },
    details: () => ({
      registry: {
        name: record.name,
        version: record.version,
        via: way.via,
        target: describeTarget(server),
        variables: Array.from(answers.variables, ([variable, { name, description, isSecret }]) => ({
          variable,
          input: name,
          description,
          isSecret,
        })),
      },
    }),
  });
  return outcome && { outcome, isUnseen };
}
