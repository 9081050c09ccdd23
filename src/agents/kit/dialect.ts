import { isBareBridge } from "../../bridge/registration.ts";
import { compact, type DataObject, stringsAt, type Value } from "../../model/json.ts";
import { hasRelativePath } from "../../model/relative-paths.ts";
import type { Scope, Server } from "../../model/server.ts";
import type { DecodedEntry, Dialect, Meaning } from "../dialect.ts";
import type { LaunchProfile } from "../profile.ts";
import * as field from "../schema.ts";
import type { Declaration, DialectDeclaration, TextField, TimeoutDeclaration } from "./declaration.ts";
import { mistakenVariable, withEditorVariables, withoutEditorVariables } from "./editor-variables.ts";
import { PLAIN_TEXT, type TextSyntax, textSyntax } from "./references.ts";
import { alternatives, formOf, type TransportForm, transportForms } from "./transports.ts";
import { unclearKey, unclearText } from "./unclear.ts";

const MILLISECONDS_IN = { seconds: 1000, milliseconds: 1 };

/** A table of the pairs whose key the agent has. */
function keyed<T>(...pairs: [key: string | undefined, value: T | undefined][]): Record<string, T> {
  return Object.fromEntries(pairs.filter(([key, value]) => key !== undefined && value !== undefined));
}

function timeoutKind(timeout: TimeoutDeclaration | undefined): field.Kind<number> {
  return timeout?.unit === "seconds" ? field.seconds : field.positiveInteger;
}

function readTimeout(raw: DataObject, timeout: TimeoutDeclaration | undefined): number | undefined {
  return timeout && (Math.round(Number(raw[timeout.key]) * MILLISECONDS_IN[timeout.unit]) || undefined);
}

function inUnitOf(timeout: TimeoutDeclaration | undefined, ms: number | undefined): number | undefined {
  return timeout && ms ? ms / MILLISECONDS_IN[timeout.unit] : undefined;
}

/** Reads and writes the entries of a declared agent. */
class Translator {
  readonly forms: readonly TransportForm[];
  /** The fields that go when an entry changes its transport. */
  readonly transportShape: field.Shape;
  readonly shape: field.Shape;
  private readonly expanding: TextSyntax;

  constructor(
    private readonly title: string,
    private readonly declared: DialectDeclaration,
    private readonly launch: LaunchProfile,
  ) {
    const { keys, transports, references, toolTimeout, startupTimeout, offSwitch } = declared;
    this.expanding = references ? textSyntax(references.forms) : PLAIN_TEXT;
    this.forms = transportForms(declared);
    const types = [...new Set(this.forms.flatMap((form) => form.types))].filter((type) => type !== undefined);
    this.transportShape = keyed<field.Kind<unknown>>(
      [types.length > 0 ? "type" : undefined, field.oneOf(...types)],
      [keys.command, field.text],
      [keys.args, field.texts],
      [keys.env, field.textMap],
      [keys.cwd, field.text],
      [transports.http?.urlKey, field.text],
      [transports.sse?.urlKey, field.text],
      [keys.headers, field.textMap],
    );
    const settings = keyed<field.Kind<unknown>>(
      [keys.includeTools, field.texts],
      [keys.excludeTools, field.texts],
      [toolTimeout?.key, timeoutKind(toolTimeout)],
      [startupTimeout?.key, timeoutKind(startupTimeout)],
      [offSwitch, field.flag],
    );
    this.shape = { ...this.transportShape, ...settings };
  }

  /** `raw` has the types that `shape` demands. */
  read(raw: DataObject): DecodedEntry {
    const aimed = this.forms.filter(({ targetKey }) => raw[targetKey]);
    const type = "type" in this.shape ? (raw.type as string | undefined) : undefined;
    const form = formOf(aimed, raw, type);
    if (form) {
      const server = this.meaningOf(this.serverIn(raw, form));
      return { server, agentOnlyReason: this.agentOnlyReason(raw, server) };
    }
    if (aimed.length > 0) {
      const targets = alternatives(aimed.map(({ targetKey }) => targetKey));
      const types = alternatives(aimed.flatMap((candidate) => candidate.types));
      return field.invalid(`${targets} needs "type": ${types}`, "type");
    }
    const missing = `the entry has no ${alternatives(this.forms.map(({ targetKey }) => targetKey))}`;
    return field.invalid(this.isLocalOnly ? `${missing}, and ${this.title}'s file takes no URLs` : missing);
  }

  write(given: Server, previous?: DataObject): DataObject {
    const { keys, toolTimeout, startupTimeout } = this.declared;
    const server = this.spelled(given, previous);
    const form = this.forms.find(({ transport }) => transport === server.transport);
    if (!form) return {};
    const connection =
      server.transport === "stdio"
        ? keyed<Value>(
            [keys.command, this.syntax("command").format(server.command)],
            [keys.args, field.unlessEmpty(server.args.map(this.syntax("args").format))],
            [keys.env, field.formatValues(server.env, this.syntax("env").format)],
            [keys.cwd, server.cwd && this.syntax("cwd").format(server.cwd)],
          )
        : keyed<Value>(
            [form.targetKey, this.syntax("url").format(server.url)],
            [keys.headers, field.formatValues(server.headers, this.syntax("headers").format)],
          );
    const limits = keyed<Value>(
      [toolTimeout?.key, inUnitOf(toolTimeout, server.toolTimeoutMs)],
      [startupTimeout?.key, inUnitOf(startupTimeout, server.startupTimeoutMs)],
      [keys.includeTools, server.includeTools],
      [keys.excludeTools, field.unlessEmpty(server.excludeTools)],
    );
    return compact({ type: form.types[0], ...connection, ...limits });
  }

  explainLoss(lost: string): string {
    const { keys, references, transports } = this.declared;
    const [name] = lost.split(".");
    if (name === "transport") {
      if (this.isLocalOnly) return "starts local commands only";
      return transports.http && transports.sse
        ? "cannot be told which transport to use"
        : "lacks this transport";
    }
    if (lost === "a value") return "may not take a literal ${…} as text";
    if (name === "oauth") return `cannot log in with this ${lost}`;
    if (name === "includeTools") return "has no tool allow-list";
    if ((name === "cwd" || name === "headers") && !keys[name]) return `ignores ${name}`;
    return references?.fields.includes(name as TextField)
      ? `would read ${lost} differently`
      : `cannot expand the reference in ${lost}`;
  }

  /** Whether an editor's entry does without relative paths, as one that uses `${workspaceFolder}` may. */
  isAnchored(raw: DataObject): boolean {
    const form = this.forms.find(({ targetKey }) => raw[targetKey]);
    return !!form && !field.mismatchIn(this.shape, raw) && !hasRelativePath(this.serverIn(raw, form));
  }

  private meaningOf(written: Server): Server {
    const { hasEditorVariables, expandsTilde } = this.declared.references ?? {};
    return hasEditorVariables ? withoutEditorVariables(written, this.syntax("args"), expandsTilde) : written;
  }

  private spelled(server: Server, previous: DataObject | undefined): Server {
    if (!this.declared.references?.hasEditorVariables) return server;
    return withEditorVariables(server, this.syntax("args"), previous, this.launch);
  }

  private agentOnlyReason(raw: DataObject, server: Server): string | undefined {
    const { agentOnlyKeys = [], keepsUnclearEntries } = this.declared;
    const bound = field.agentOnlyKeyReason(raw, agentOnlyKeys);
    if (bound || !keepsUnclearEntries) return bound;
    return unclearKey(raw, Object.keys(this.shape)) ?? unclearText(server);
  }

  private get isLocalOnly(): boolean {
    return this.forms.length === 1;
  }

  private serverIn(raw: DataObject, { transport, targetKey }: TransportForm): Server {
    const { keys, toolTimeout, startupTimeout } = this.declared;
    const at = <T>(key: string | undefined) => (key === undefined ? undefined : (raw[key] as T | undefined));
    const valuesOf = (name: "env" | "headers") => field.parseValues(at(keys[name]), this.syntax(name).parse);
    const target = raw[targetKey] as string;
    const limits = {
      toolTimeoutMs: readTimeout(raw, toolTimeout),
      startupTimeoutMs: readTimeout(raw, startupTimeout),
      includeTools: at<string[]>(keys.includeTools),
      excludeTools: at<string[]>(keys.excludeTools) ?? [],
    };
    if (transport !== "stdio") {
      const url = this.syntax("url").parse(target);
      return { transport, url, headers: valuesOf("headers"), oauth: {}, ...limits };
    }
    const cwd = at<string>(keys.cwd);
    return {
      transport,
      command: this.syntax("command").parse(target),
      args: stringsAt(raw, [keys.args]).map(this.syntax("args").parse),
      env: valuesOf("env"),
      cwd: cwd ? this.syntax("cwd").parse(cwd) : undefined,
      ...limits,
    };
  }

  private syntax(name: TextField): TextSyntax {
    return this.declared.references?.fields.includes(name) ? this.expanding : PLAIN_TEXT;
  }
}

function spellingsIn({ keys, transports, autoApproval }: DialectDeclaration): Record<string, Meaning> {
  return keyed<Meaning>(
    ...Object.entries(keys).map(([meaning, key]): [string, Meaning] => [key, meaning as Meaning]),
    [transports.http?.urlKey, "url"],
    [transports.sse?.urlKey, "url"],
    [autoApproval?.key, "autoApprove"],
  );
}

/** A user's launcher entry names mcpctl by full paths, while the bridge behind it stays equal to the other agents'. */
function bridgeLimitation({ path }: LaunchProfile, server: Server, scope: Scope): string | undefined {
  const mayBeLost = path === "either" && scope === "user" && isBareBridge(server);
  return mayBeLost ? "may not find mcpctl when the desktop starts it" : undefined;
}

export function declaredDialect({ title, dialect: declared, launch, refine }: Declaration): Dialect {
  const { keys, toolTimeout, startupTimeout, autoApproval, ownKeys = [], agentOnlyKeys = [] } = declared;
  const translator = new Translator(title, declared, launch);
  const approvalKeys = autoApproval ? [autoApproval.key] : [];
  const isEditor = declared.references?.hasEditorVariables;
  const emptiesArguments =
    declared.references?.whenUnset === "empty" && declared.references.fields.includes("args");
  const dialect: Dialect = {
    decode: field.decoder(translator.shape, (_entry, raw) => translator.read(raw)),
    encode: (server, previous) => translator.write(server, previous),
    explainLoss: (lost) => translator.explainLoss(lost),
    serverProblem: isEditor ? mistakenVariable : undefined,
    lacksApproval: !autoApproval,
    limitation: (server, scope) =>
      declared.limitation?.(server, scope) ?? bridgeLimitation(launch, server, scope),
    ownVariableBecomes: emptiesArguments ? "nothing" : undefined,
    projectFolder: isEditor ? { anchors: (raw) => translator.isAnchored(raw) } : undefined,
    agentOnlyKeys,
    withoutApproval: autoApproval && ((raw) => compact({ ...raw, [autoApproval.key]: undefined })),
    setKeys: keys.excludeTools ? [keys.excludeTools] : [],
    knownKeys: [...Object.keys(translator.shape), ...approvalKeys, ...ownKeys, ...agentOnlyKeys],
    spellings: spellingsIn(declared),
    keysInSeconds: [toolTimeout, startupTimeout].flatMap((each) =>
      each?.unit === "seconds" ? each.key : [],
    ),
    transportKeys: Object.keys(translator.transportShape),
    lacks: [...(toolTimeout ? [] : ["toolTimeoutMs"]), ...(startupTimeout ? [] : ["startupTimeoutMs"])],
    takesShellPath: launch.path === "desktop",
    hasAllowList: keys.includeTools !== undefined,
    allowListKey: keys.includeTools,
    canExclude: (tool) => keys.excludeTools !== undefined && !tool.includes("*"),
  };
  return refine?.dialect?.(dialect) ?? dialect;
}
