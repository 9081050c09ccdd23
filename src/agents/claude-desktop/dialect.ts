import { compact, type Table } from "../../model/json.ts";
import type { Server } from "../../model/server.ts";
import { formatTemplate, template } from "../../model/template.ts";
import type { Dialect, Reading } from "../agent.ts";
import * as field from "../schema.ts";

export const TITLE = "Claude Desktop";

const schema = { command: field.text, args: field.texts, env: field.textMap };

function read({ command, args = [], env }: field.Shaped<typeof schema>): Reading {
  if (!command) return field.invalid(`the entry has no "command", and ${TITLE}'s file takes no URLs`);
  const server: Server = {
    transport: "stdio",
    command: template(command),
    args: args.map((arg) => template(arg)),
    env: field.parseValues(env, template),
    excludeTools: [],
  };
  return { server };
}

function encode(server: Server): Table {
  if (server.transport !== "stdio") return {};
  return compact({
    command: formatTemplate(server.command),
    args: field.unlessEmpty(server.args.map(formatTemplate)),
    env: field.formatValues(server.env, formatTemplate),
  });
}

const LOSSES: Readonly<Record<string, string>> = {
  transport: "starts local commands only",
  cwd: "ignores cwd",
  includeTools: "has no tool allow-list",
};

export const dialect: Dialect = {
  decode: field.decoder(schema, read),
  encode,
  explainLoss: (lost) => LOSSES[lost] ?? `cannot expand the reference in ${lost}`,
  knownKeys: Object.keys(schema),
  transportKeys: Object.keys(schema),
  lacks: ["toolTimeoutMs", "startupTimeoutMs"],
  hasAllowList: false,
  canExclude: () => false,
  forwardsVariables: false,
  needsAbsoluteProgram: true,
};
