import type { Agent } from "../../agents/agent.ts";
import { compact, type DataObject, objectAt } from "../../model/json.ts";

/** What Cline records of a login under "oauth", where other agents keep a client's settings. */
const LOGIN_STATE = [
  "tokens",
  "clientInformation",
  "codeVerifier",
  "discoveryState",
  "lastError",
  "lastAuthenticatedAt",
  "authorizationRequired",
];

/** A login is known by its content too, since a copy of an agent's file may have any name. */
export function withoutLogin(entry: DataObject, owner: Agent | undefined): DataObject {
  const isLogin = Object.keys(objectAt(entry, ["oauth"])).some((key) => LOGIN_STATE.includes(key));
  const key = isLogin ? "oauth" : owner?.loginKey;
  return key && key in entry ? compact({ ...entry, [key]: undefined }) : entry;
}
