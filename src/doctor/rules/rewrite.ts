import { isDeepStrictEqual } from "node:util";
import type { Entry } from "../../agents/agent.ts";
import type { Fix } from "../../agents/diagnosis.ts";
import { type LabelledTemplate, type Server, templatesOf } from "../../model/server.ts";
import type { Template } from "../../model/template.ts";

export function withValue(server: Server, { field, key = "" }: LabelledTemplate, value: Template): Server {
  if (server.transport !== "stdio") {
    return field === "url"
      ? { ...server, url: value }
      : { ...server, headers: new Map(server.headers).set(key, value) };
  }
  if (field === "args") return { ...server, args: server.args.with(Number(key), value) };
  if (field === "env") return { ...server, env: new Map(server.env).set(key, value) };
  return { ...server, [field]: value };
}

/** The fix that changes one value. There is none for a value that the entry only inherits. */
export function replacing({ server }: Entry, place: LabelledTemplate, value: Template): Fix | undefined {
  const isOwn = server && templatesOf(server).some((own) => isDeepStrictEqual(own, place));
  return isOwn ? { server: withValue(server, place, value) } : undefined;
}
