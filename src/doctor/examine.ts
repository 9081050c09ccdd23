import { setImmediate as nextTurn } from "node:timers/promises";
import type { Rule } from "../agents/diagnosis.ts";
import type { Entry } from "../agents/entry.ts";
import type { Message } from "../model/message.ts";
import { isManaged, isManagedFile } from "../workspace/managed.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { ADD_ON, judges } from "./add-ons.ts";
import { BRIDGE_OUTDATED, bridgeFindings, signInFindings } from "./bridge.ts";
import { reconcile, withoutConsequences } from "./causes/one-finding.ts";
import { covers, coversProjectOf } from "./coverage.ts";
import { type DriftOptions, driftFindings } from "./drift.ts";
import { entryFinding, type Finding, fileFinding, isFixable, SEVERITIES } from "./finding.ts";
import { leftBehindFindings } from "./left-behind.ts";
import { liveFindings } from "./live.ts";
import { looseReaderFindings } from "./loose-readers.ts";
import { COMMAND_RULES } from "./rules/commands.ts";
import { CONTAINER_RULES } from "./rules/containers.ts";
import { ENTRY_RULES } from "./rules/entries.ts";
import { FILE_RULES } from "./rules/files.ts";
import { FILTER_RULES } from "./rules/filters.ts";
import { IGNORED_FIELD } from "./rules/ignored-fields.ts";
import { REFERENCE_RULES } from "./rules/references.ts";
import { SCOPE_RULES } from "./rules/scopes.ts";
import { SETUP_RULES } from "./rules/setup.ts";
import { SECRET_LITERAL, unsetSecrets } from "./secrets.ts";
import { SLOW_NPX, slowNpxFindings } from "./slow-npx.ts";
import { type TrialOptions, tryServers } from "./trials.ts";
import { directUrlOf, serverToStart, type View, viewedEntries, viewsOf } from "./view.ts";

export const COMMON_RULES: readonly Rule<View>[] = [
  ...FILE_RULES,
  ...ENTRY_RULES,
  IGNORED_FIELD,
  ...COMMAND_RULES,
  ...CONTAINER_RULES,
  ...SETUP_RULES,
  ...REFERENCE_RULES,
  SECRET_LITERAL,
  ...FILTER_RULES,
  ...SCOPE_RULES,
  ADD_ON,
  BRIDGE_OUTDATED,
];

export interface DoctorFocus extends Focus, Pick<DriftOptions, "findConversions"> {
  /** Findings about whole files are kept, since they concern these servers too. */
  readonly names?: readonly string[];
  /** The rules whose findings are left out. */
  readonly ignore?: readonly string[];
}

export interface Report {
  /** Worst first. */
  readonly findings: readonly Finding[];
  readonly servers: number;
  /** How many of them answered a probe. */
  readonly answered: number;
}

export function unignored(findings: readonly Finding[], { ignore }: DoctorFocus): Finding[] {
  return findings.filter(({ rule }) => !ignore?.includes(rule));
}

/** Whether `--fix` may write where this finding stands. */
export function isManagedFinding(
  workspace: Workspace,
  focus: Focus,
  { agent, scope, server }: Finding,
): boolean {
  if (server === undefined) return isManagedFile(workspace, agent, scope, focus);
  return isManaged(workspace, { agent, table: { scope }, name: server }, focus);
}

/** A fault in an unselected agent's file is reported, and repaired only when the user names that agent. */
function withManagedFix(workspace: Workspace, focus: Focus, finding: Finding): Finding {
  if (!isFixable(finding) || isManagedFinding(workspace, focus, finding)) return finding;
  const { id, title } = finding.agent;
  const hint: Message = [
    finding.hint ?? "",
    `${title} is not selected for ${finding.scope} scope, so doctor repairs this only with`,
    { step: "use-agent", agent: id },
    ".",
  ];
  return { ...finding, fix: undefined, hint };
}

/** A secret in a project's file is exposed whether or not a covered agent starts its entry. */
function secretsElsewhere(views: readonly View[], focus: DoctorFocus): Finding[] {
  if (focus.agents || (focus.scope ?? "project") !== "project") return [];
  const isSelected = ({ context, agent }: View): boolean =>
    context.selection.inViewFor("project").includes(agent);
  if (views.every(isSelected)) return [];
  const all = viewedEntries(
    views,
    { scope: "project", agents: views.map(({ agent }) => agent) },
    focus.names,
  );
  const placeOf = ({ table, name }: Entry): string => JSON.stringify([table.file.path, name]);
  const checked = new Set(
    all
      .filter(([view, entry]) => covers(view.context, focus, view.agent, entry))
      .map(([, entry]) => placeOf(entry)),
  );
  return all
    .filter(([, entry]) => !checked.has(placeOf(entry)) && judges(SECRET_LITERAL, entry))
    .flatMap(([view, entry]) =>
      Array.from(SECRET_LITERAL.entry?.(entry, view) ?? [], (fault) =>
        entryFinding(SECRET_LITERAL, view, entry, fault),
      ),
    );
}

/** What the rules, or the `chosen` ones, find in the files alone. */
export function applyRules(
  views: readonly View[],
  focus: DoctorFocus,
  chosen: (rule: Rule<View>) => boolean = () => true,
): Finding[] {
  const { scope, names } = focus;
  const rules = new Map(
    views.map((view) => [view, [...COMMON_RULES, ...(view.diagnosis.rules ?? [])].filter(chosen)]),
  );
  const rulesOf = (view: View): readonly Rule<View>[] => rules.get(view) ?? [];
  const inFiles = views.flatMap((view) =>
    rulesOf(view)
      .flatMap((rule) => Array.from(rule.files?.(view) ?? [], (fault) => fileFinding(rule, view, fault)))
      .filter((finding) => finding.scope !== "project" || coversProjectOf(view.context, focus, view.agent)),
  );
  const inEntries = viewedEntries(views, focus, names).flatMap(([view, entry]) => {
    const server = serverToStart(entry);
    // A command that its agent does not start need not be there.
    const moot = directUrlOf(entry, view) ? COMMAND_RULES : [];
    return rulesOf(view)
      .filter((rule) => judges(rule, entry) && !moot.includes(rule))
      .flatMap((rule) =>
        [...(rule.entry?.(entry, view) ?? []), ...((server && rule.server?.(server, entry, view)) ?? [])].map(
          (fault) => entryFinding(rule, view, entry, fault),
        ),
      );
  });
  const isWanted = (finding: Finding): boolean =>
    (!scope || finding.scope === scope) &&
    (finding.server === undefined || (names?.includes(finding.server) ?? true));
  const secrets = chosen(SECRET_LITERAL) ? secretsElsewhere(views, focus) : [];
  return [...inFiles.filter(isWanted), ...inEntries, ...secrets];
}

/**
 * Runs every rule and, with `live`, starts the servers that the rules do not already condemn.
 * `meanwhile` runs while they start.
 */
export async function examine(
  workspace: Workspace,
  focus: DoctorFocus,
  live?: TrialOptions,
  meanwhile?: () => void,
): Promise<Report> {
  const views = await viewsOf(workspace, focus.agents ?? workspace.selection.inView());
  const viewed = viewedEntries(views, focus, focus.names);
  const grave = [
    ...applyRules(views, focus, ({ severity }) => severity === "error"),
    ...(await unsetSecrets(workspace.host, viewed)),
    ...(await bridgeFindings(viewed)),
  ];
  const entriesWithErrors = new Set(
    grave.filter(({ severity }) => severity === "error").map(({ entry }) => entry),
  );
  const show = (found: readonly Finding[]): void => live?.progress?.found(unignored(found, focus));
  show(grave);
  const [outcome, milder] = await Promise.all([
    live &&
      tryServers(
        viewed.filter(([, entry]) => !entriesWithErrors.has(entry)),
        live,
        // Judged as each answers, which leaves little to do after the last.
        (tried) => show(liveFindings(tried, [])),
      ),
    // These stop no server, so they run while the servers start.
    nextTurn().then(() => [
      ...applyRules(views, focus, ({ severity }) => severity !== "error"),
      ...driftFindings(workspace, views, focus),
      ...leftBehindFindings(workspace, views, focus),
      ...looseReaderFindings(workspace, views, focus),
    ]),
    nextTurn().then(meanwhile),
  ]);
  const { trials = [], untried = [] } = outcome ?? {};
  milder.push(...(await signInFindings(viewed, trials)));
  if (!focus.ignore?.includes(SLOW_NPX.id)) milder.push(...(await slowNpxFindings(trials)));
  // A failure must not vanish with the ignored finding that explains it.
  const known = unignored(withoutConsequences([...grave, ...milder]), focus);
  const findings = reconcile(known, liveFindings(trials, untried), trials);
  const count = (entries: readonly Entry[]): number => new Set(entries.map(({ name }) => name)).size;
  return {
    findings: unignored(findings, focus)
      .map((finding) => withManagedFix(workspace, focus, finding))
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
    servers: count(viewed.map(([, entry]) => entry)),
    answered: count(trials.filter(({ result }) => result.ok).map(({ entry }) => entry)),
  };
}
