import type { Agent } from "../../agents/agent.ts";
import { isEquivalent } from "../../agents/encode-verified.ts";
import { isOff } from "../../agents/entry.ts";
import { glanceAtKeys, SECRET_PREFIX } from "../../credentials/vault-file.ts";
import { groupBy } from "../../model/groups.ts";
import { narrowed, referencesOf, type Server, type SyncedScope } from "../../model/server.ts";
import { isSecret } from "../../model/template.ts";
import { listOf } from "../../model/words.ts";
import { withEverySpelling } from "../../planning/restrictions.ts";
import { unselectedServers } from "../../workspace/unselected.ts";
import type { AgentEntry, Workspace } from "../../workspace/workspace.ts";
import { ownSettingsOf } from "../differences.ts";
import { assertReadable } from "../holders.ts";
import { entriesIn } from "../scopes.ts";
import { clientSecretName } from "../stored-secrets.ts";
import { type ExportDocument, toExported, unlessEmpty, VERSION } from "./document.ts";
import { withReferencesRestored } from "./filled-in.ts";
import { EXPORT_FORMAT } from "./format.ts";
import { portable } from "./paths.ts";
import { SecretRemover } from "./secrets.ts";

export interface Export {
  readonly document: ExportDocument;
  /** Entries that cannot travel, each with its reason. */
  readonly leftOut: readonly string[];
  readonly notes: readonly string[];
}

/** The switch inside an entry is exported, as `off`. */
const OFF_SWITCH = /^(?:en|dis)abled$/;

type SoundEntry = AgentEntry & { readonly server: Server };

/** One server, and the entries that mean it. */
interface Form {
  readonly name: string;
  readonly server: Server;
  readonly entries: readonly AgentEntry[];
}

const idsOf = (agents: readonly Agent[]): string[] => agents.map(({ id }) => id);
const agentsOf = (entries: readonly AgentEntry[]): Agent[] => entries.map(({ agent }) => agent);

function whyLeftOut({ server, agentOnlyReason, untranslatable, reason }: AgentEntry): string | undefined {
  if (!server) return agentOnlyReason ?? reason ?? "its entry is unusable";
  return agentOnlyReason ?? (untranslatable && `it would be less restricted, because ${untranslatable}`);
}

/** Rules outside an entry go into its filter. In a project, one person's own rules are no part of the set-up. */
function withOuterRules(workspace: Workspace, entry: SoundEntry): SoundEntry {
  const { agent, name, table, server } = entry;
  const ruled = table.scope === "project" ? workspace.asShared().entry(agent, "project", name) : entry;
  return { ...entry, server: { ...server, ...narrowed(server, ruled?.outerFilter) } };
}

/** As few forms as say it all. Agents that are in sync share the fullest, though each may lack a field. */
function formsOf(entries: readonly SoundEntry[]): Form[] {
  const forms = entries.map(({ name, server }) => ({
    name,
    server,
    entries: entries.filter(
      (entry) => entry.server.repairs === server.repairs && isEquivalent(entry.agent.dialect, entry, server),
    ),
  }));
  const [widest] = forms.sort((a, b) => b.entries.length - a.entries.length);
  return widest ? [widest, ...formsOf(entries.filter((entry) => !widest.entries.includes(entry)))] : [];
}

function whatStays(entries: readonly AgentEntry[]): string[] {
  const approved = entries.filter(({ runsUnasked }) => runsUnasked).map(({ name }) => name);
  // In a shared table, a key that one reader passes over may be how another says an exported field.
  const own = groupBy(entries, ({ name, table }) => [name, table.file.path]).flatMap((readings) => {
    const [keys = [], ...others] = readings.map((entry) =>
      ownSettingsOf(entry).map(({ path }) => path.join(".")),
    );
    return keys
      .filter((key) => !OFF_SWITCH.test(key) && others.every((other) => other.includes(key)))
      .map((key) => `${readings[0].name}'s ${key}`);
  });
  return [
    ...(approved.length > 0 ? [`The auto-approval of ${listOf(approved)} is not exported.`] : []),
    ...(own.length > 0 ? [`Settings that only one agent knows are not exported: ${listOf(own)}.`] : []),
  ];
}

function noteUnselected(workspace: Workspace, scope: SyncedScope, exported: ReadonlySet<string>): string[] {
  const passedOver = unselectedServers(workspace, scope, () => workspace.selection.selected(scope)).filter(
    ({ name }) => !exported.has(name),
  );
  return groupBy(passedOver, ({ agent }) => agent.id).map((servers) => {
    const names = listOf(servers.map(({ name }) => name));
    return `${servers[0].agent.title} is not selected, so the export lacks its ${names}. See \`mcpctl agents\`.`;
  });
}

/** The stored secrets that the servers need, a registered client's among them. */
function secretsToSet({ host }: Workspace, servers: readonly Server[]): string[] {
  const referred = servers.flatMap(referencesOf).filter(isSecret);
  const clients = servers.flatMap((server) => clientSecretName(server) ?? []);
  const stored = clients.length > 0 ? glanceAtKeys(host) : [];
  const names = [
    ...referred.map(({ secret }) => secret),
    ...clients.filter((name) => stored.includes(SECRET_PREFIX + name)),
  ];
  return [...new Set(names)].sort();
}

/** The project's scope, unless it has no server. */
export function scopeToExport(workspace: Workspace): SyncedScope {
  const tables = workspace.root
    ? workspace.selection.selected("project").flatMap((agent) => workspace.tables(agent, "project"))
    : [];
  return tables.some(({ servers, error }) => error || Object.keys(servers).length > 0) ? "project" : "user";
}

export function exportScope(workspace: Workspace, scope: SyncedScope): Export {
  const settings = workspace.settings(scope);
  const receivers = workspace.selection.receivers(scope);
  const pins = settings.pinnedNames().map((name) => [name, settings.pinOf(name) ?? []] as const);
  const holders = [...new Set([...receivers, ...pins.flatMap(([, agents]) => agents)])];
  assertReadable(workspace, receivers, scope);

  const leftOut: string[] = [];
  const leaveOut = ({ name, agent }: AgentEntry, why: string): never[] => {
    leftOut.push(`${name} is left out for ${agent.title}: ${why}.`);
    return [];
  };
  const names = workspace.names({ agents: holders, scope }).sort();
  const found = names.flatMap((name) => {
    // Of an agent's two entries in one scope, the later counts.
    const byAgent = new Map(entriesIn(workspace, name, scope).map((entry) => [entry.agent, entry]));
    const entries = withReferencesRestored(workspace, { scope, name }, [...byAgent.values()]);
    const sound = entries.flatMap((entry) => {
      const why = whyLeftOut(entry);
      if (why) return leaveOut(entry, why);
      const ruled = withOuterRules(workspace, entry as SoundEntry);
      return { ...ruled, server: withEverySpelling(ruled.server, entries) };
    });
    return formsOf(sound);
  });

  const remover = new SecretRemover(found);
  const forms = found.flatMap((form) => {
    if (remover.isInOAuth(form.server))
      return form.entries.flatMap((entry) => leaveOut(entry, "one of its OAuth addresses holds a secret"));
    return {
      ...form,
      server: portable(workspace, remover.without(form.server), scope),
    };
  });
  const secrets = secretsToSet(
    workspace,
    forms.map(({ server }) => server),
  );
  const document: ExportDocument = {
    format: EXPORT_FORMAT,
    version: VERSION,
    scope,
    agents: idsOf(receivers),
    selected: settings.agents !== undefined,
    servers: forms.map(({ name, server, entries }) => {
      const off = unlessEmpty(idsOf(agentsOf(entries.filter(isOff))));
      return toExported(server, { name, agents: idsOf(agentsOf(entries)), off });
    }),
    pins: Object.fromEntries(pins.map(([name, agents]) => [name, idsOf(agents)])),
    groups: Object.fromEntries(Array.from(settings.groups, ([name, members]) => [name, [...members]])),
    secrets,
  };
  const toSet = secrets.map((name) => {
    const origin = remover.origins.get(name);
    return `On the other machine, run \`mcpctl secret set ${name}\`${origin ? `, with the value in ${origin}` : ""}.`;
  });
  const staying = whatStays(forms.flatMap(({ entries }) => entries));
  return {
    document,
    leftOut,
    notes: [...noteUnselected(workspace, scope, new Set(names)), ...staying, ...toSet],
  };
}
