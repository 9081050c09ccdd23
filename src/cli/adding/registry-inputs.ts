import { checkValue, openSecretStore } from "../../credentials/secret-store.ts";
import { orFailure, UserError } from "../../model/errors.ts";
import { type Scope, type Server, variablesOf } from "../../model/server.ts";
import { formatTemplate, type Template, template, variable } from "../../model/template.ts";
import { sentence } from "../../model/words.ts";
import { differences } from "../../operations/differences.ts";
import { refuseEditorSpellings } from "../../operations/editor-spellings.ts";
import { everyEntry } from "../../operations/every-entry.ts";
import { secretsUsedBy } from "../../operations/stored-secrets.ts";
import { usersVariables } from "../../operations/users-variables.ts";
import { type Input, inputsOf, type Recipe, serverOf } from "../../registry/recipe.ts";
import { freeName } from "../../registry/references.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { styled } from "../output/line.ts";
import { printable } from "../output/terminal.ts";
import { askSecret, PROMPT_CONTEXT } from "../prompts/ask.ts";
import type { Session } from "../session.ts";
import { parseValue } from "./server-flags.ts";

/** The values of a recipe's inputs, by the inputs' names. */
export class Answers {
  readonly values = new Map<string, Template>();
  /** By their names in the store, which gets them only once the entry is agreed. */
  readonly secrets = new Map<string, string>();
  /** The inputs that were left to a variable. */
  readonly variables = new Map<string, Input>();
  readonly notes: string[] = [];

  constructor(
    private readonly session: Session,
    private readonly name: string,
    private readonly recipe: Recipe,
    given: ReadonlyMap<string, string>,
  ) {
    for (const [input, text] of given) this.values.set(input, parseValue(text));
  }

  private get open(): Input[] {
    return inputsOf(this.recipe).filter(({ name }) => !this.values.has(name));
  }

  /** An empty answer leaves an input open. So does a secret, unless `mayStore`. */
  async ask(mayStore: boolean): Promise<void> {
    const { terminal } = this.session;
    for (const input of this.open.filter(({ isSecret }) => mayStore || !isSecret)) {
      if (input.description) terminal.warn(terminal.prose([styled("dim", input.description)], "stderr"));
      const value = await (input.isSecret ? this.askForSecret(input) : askForText(input));
      if (value.length > 0) this.values.set(input.name, value);
    }
  }

  /** Gives each open input its default or a variable, and returns the server. `finish` applies the options. */
  async complete(finish: (server: Server) => Server, scope: Scope): Promise<Server> {
    for (const input of this.open) {
      if (input.default) this.values.set(input.name, [input.default]);
    }
    const { open } = this;
    if (open.length === 0) return finish(serverOf(this.recipe, this.values));
    const workspace = new Workspace(this.session.host);
    const entries = everyEntry(workspace);
    const variablesIn = (server?: Server): string[] => (server ? variablesOf(server) : []);
    const fill = async (taken: readonly string[]): Promise<Server> => {
      // Windows ignores the case of a variable's name.
      const names = new Set(taken.map((name) => name.toUpperCase()));
      this.variables.clear();
      for (const input of open) {
        const name = await freeName(this.name, input, (candidate) => names.has(candidate.toUpperCase()));
        names.add(name.toUpperCase());
        this.variables.set(name, input);
        this.values.set(input.name, [variable(name)]);
      }
      return finish(serverOf(this.recipe, this.values));
    };
    const taken = [
      ...(await usersVariables(workspace, scope)),
      ...entries.flatMap(({ server }) => variablesIn(server)),
    ];

    // The user has exported what an earlier run asked for. That very entry may keep its variables.
    for (const entry of entries.filter(({ name }) => name === this.name)) {
      const own = variablesIn(entry.server);
      const server = await fill(taken.filter((name) => !own.includes(name)));
      if (differences(entry, server).length === 0) return server;
    }
    const server = await fill(taken);
    this.notes.push(...Array.from(this.variables, ([name, input]) => variableNote(name, input)));
    return server;
  }

  private async askForSecret(input: Input): Promise<Template> {
    const typed = await askSecret(`${input.name} (or Enter, to use a variable):`, "Use `mcpctl secret set`.");
    const value = (input.isBearerToken ? typed.replace(/^\s*Bearer +/i, "") : typed).trim();
    if (!value) return [];
    checkValue(value);
    const { host } = this.session;
    const store = await openSecretStore(host);
    const awaited = everyEntry(new Workspace(host)).flatMap(({ name, server }) =>
      server && name !== this.name ? secretsUsedBy(server) : [],
    );
    // Nothing stored is replaced, and no other entry that waits for a secret of this name gets this one.
    const secret = await freeName(this.name, input, async (name) => {
      const held = this.secrets.get(name) ?? (await store.get(name));
      return held === undefined ? awaited.includes(name) : held !== value;
    });
    this.secrets.set(secret, value);
    return [{ secret }];
  }
}

function variableNote(name: string, input: Input): string {
  const what = input.isBearerToken ? `${input.name} (the token alone)` : input.name;
  const note = [
    `${formatTemplate([variable(name)])} stands for ${name === what ? "a required input" : what}.`,
  ];
  if (input.description) note.push(`Its record says: ${sentence(input.description)}`);
  if (input.variable && input.variable !== name)
    note.push(
      `It does not get your own ${input.variable}, unless you add it with -e ${input.variable} --force.`,
    );
  return note.join(" ");
}

async function askForText({ name, choices, default: preset, isNumber }: Input): Promise<Template> {
  const { input, select } = await import("../prompts/inquirer.ts");
  if (choices)
    return template(
      await select({ message: printable(`${name}:`), choices, default: preset }, PROMPT_CONTEXT),
    );
  const validate = (text: string): string | true => {
    const value = orFailure(() => {
      if (text !== preset) refuseEditorSpellings([], [text]);
      return parseValue(text);
    });
    if (value instanceof UserError) return value.message;
    const isText = value.every((part) => typeof part === "string");
    return isNumber && isText && Number.isNaN(Number(text)) ? "Give a number." : true;
  };
  const message = printable(preset ? `${name}:` : `${name} (or Enter, to use a variable):`);
  const text = (await input({ message, default: preset, validate }, PROMPT_CONTEXT)).trim();
  // Only what the user typed may be a reference.
  return text === preset ? [text] : parseValue(text);
}
