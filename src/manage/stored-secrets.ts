import type { LiteralSecret } from "../model/describe.ts";
import { flagBefore } from "../model/secrets.ts";
import type { Server } from "../model/server.ts";
import { formatTemplate, type Part, type Template, template } from "../model/template.ts";

/** A name in the secret store that tells what the secret is for. */
export function secretNameFor(name: string, server: Server, { field, key }: LiteralSecret): string {
  const args = server.transport === "stdio" ? server.args.map(formatTemplate) : [];
  const role = field === "headers" ? key : field === "args" && flagBefore(args, Number(key));
  const words = field === "env" ? `${key}` : `${name} ${role || "secret"}`.toUpperCase();
  return words.match(/[A-Za-z0-9]+/g)?.join("_") ?? "SECRET";
}

/** The server with a reference to the store wherever it held this secret as text. */
export function withStoredSecret(
  server: Server,
  { secret: text, field, key }: LiteralSecret,
  secret: string,
): Server {
  const replaced = (value: Template): Template =>
    template(
      ...value.flatMap((part): Part[] =>
        typeof part === "string"
          ? part.split(text).flatMap((piece, index) => (index === 0 ? [piece] : [{ secret }, piece]))
          : [part],
      ),
    );
  // A short password may also be a part of other, innocent values.
  const at = (place: string, value: Template, name?: string | number): Template =>
    place === field && (name === undefined || String(name) === key) ? replaced(value) : value;
  const each = (place: string, values: ReadonlyMap<string, Template>): Map<string, Template> =>
    new Map(Array.from(values, ([name, value]) => [name, at(place, value, name)]));
  if (server.transport !== "stdio")
    return { ...server, url: at("url", server.url), headers: each("headers", server.headers) };
  return {
    ...server,
    command: at("command", server.command),
    args: server.args.map((arg, index) => at("args", arg, index)),
    env: each("env", server.env),
  };
}
