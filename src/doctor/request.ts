import { type Connection, USUAL_CONNECTION } from "../agents/connection.ts";
import type { StartupLimit } from "../agents/diagnosis.ts";
import type { Entry } from "../agents/entry.ts";
import { lookUp } from "../agents/environment.ts";
import type { HeldLogin } from "../agents/profile.ts";
import type { SavedLogin } from "../credentials/saved-login.ts";
import type { Launch } from "../model/launch.ts";
import { findSecrets } from "../model/secrets.ts";
import { referencesOf, type Server } from "../model/server.ts";
import { isVariable, template } from "../model/template.ts";
import type { ProbeOptions, ProbeResult } from "../probe/result.ts";
import { secretsOf } from "./finding.ts";
import { finalLaunch, type Launcher } from "./launch.ts";
import { directUrlOf, type View } from "./view.ts";

/** One entry, ready to be tried as its agent would. */
export interface Request {
  readonly view: View;
  readonly entry: Entry;
  readonly launch: Launch;
  /** Set when the launcher stands between the agent and the server. */
  readonly launcher?: Launcher;
  readonly connection: Connection;
  /** How a remote server is reached. */
  readonly route?: typeof fetch;
  /** Set when the agent uses this login, or none, and never mcpctl's. */
  readonly heldLogin?: HeldLogin;
  readonly secrets: readonly string[];
  readonly limit: StartupLimit;
  /** The environment, without what the agent adds to announce itself. */
  readonly env: ReadonlyMap<string, string>;
}

/** One entry, tried as its agent would. */
export interface Trial extends Request {
  readonly result: ProbeResult;
}

/** Behind the launcher the messages are the agent's, and the network is the launcher's affair. */
function connectionOf({ diagnosis }: View, launcher: Launcher | undefined): Connection {
  const { authorities, leavesOrigin } = USUAL_CONNECTION;
  return { ...USUAL_CONNECTION, ...diagnosis.connection, ...(launcher && { authorities, leavesOrigin }) };
}

export async function requestFor(native: Server, entry: Entry, view: View): Promise<Request> {
  const { launch, secrets, launcher } = await finalLaunch(native, entry, view);
  const { announced = {}, variables } = view.trustedRuntime;
  const connection = connectionOf(view, launcher);
  let route: Request["route"];
  if (launch.transport !== "stdio") {
    const { routeFor } = await import("../probe/route.ts");
    route = routeFor(launch.url, launcher?.env ?? variables, connection.authorities);
  }
  const env = Object.entries(launch.transport === "stdio" ? launch.env : {});
  // A variable's name may be the only sign that a value in an argument or a URL is secret.
  const referenced = referencesOf(entry.server ?? native)
    .filter(isVariable)
    .flatMap(({ variable }) => findSecrets(lookUp(variables, variable) ?? "", variable));
  return {
    view,
    entry,
    launch,
    launcher,
    connection,
    route,
    secrets: [...secrets, ...referenced, ...secretsOf(entry)],
    limit: view.trustedRuntime.startupLimit(native),
    env: new Map(env.filter(([name]) => !Object.hasOwn(announced, name))),
  };
}

export function speaksModern({ connection, launch, launcher }: Request): boolean {
  if (launch.transport === "sse") return false;
  return connection.modernOver.includes(launcher ? "stdio" : launch.transport);
}

/** Equal for launches that differ only in what they inherit. */
export function launchKey({ launch, entry: { server } }: Pick<Request, "launch" | "entry">): string {
  const sorted = (values: object): unknown[] => Object.entries(values).sort();
  if (launch.transport !== "stdio")
    return JSON.stringify([launch.transport, launch.url, sorted(launch.headers)]);
  const declared = server?.transport === "stdio" ? [...server.env.keys()].sort() : [];
  return JSON.stringify([
    launch.command,
    launch.args,
    launch.cwd,
    declared.map((key) => [key, launch.env[key]]),
  ]);
}

export function sendsToken(launch: Launch): boolean {
  return "headers" in launch && Object.keys(launch.headers).some((name) => /^authorization$/i.test(name));
}

function serverAt(url: string): Server {
  return { transport: "http", url: template(url), headers: new Map(), oauth: {}, excludeTools: [] };
}

/** The request with the login that its agent keeps in the entry, to the address that the agent would send it to. */
export async function withHeldLogin(request: Request): Promise<Request> {
  const { entry, view, launcher } = request;
  const { agent } = view;
  if (!agent.heldLogin || launcher) return request;
  const url = directUrlOf(entry, view);
  const sent = url ? await requestFor(serverAt(url), entry, view) : request;
  if (sent.launch.transport === "stdio" || sendsToken(sent.launch)) return sent;
  const heldLogin = agent.heldLogin(entry.raw);
  return { ...sent, heldLogin, secrets: sent.secrets.concat(heldLogin.accessToken ?? []) };
}

/** An agent's own token is only sent, never renewed. */
export function authProviderFor({ heldLogin }: Request, saved?: SavedLogin): ProbeOptions["authProvider"] {
  return heldLogin ? { token: async () => heldLogin.accessToken } : saved;
}

/** What `mcpctl login` has saved for a remote server whose entry sends no token of its own. */
export async function loginFor({ launch, view }: Request): Promise<SavedLogin | undefined> {
  if (launch.transport === "stdio" || !URL.canParse(launch.url) || sendsToken(launch)) return undefined;
  // Tokens are refreshed with this process's own `fetch`.
  (await import("../system/network.ts")).configureFetch(view.context.host);
  const { savedLogin } = await import("../credentials/saved-login.ts");
  // Without a readable login the server answers 401, and that finding says what to do.
  return savedLogin(view.context.host, launch.url).catch(() => undefined);
}
