import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { firstLineOf } from "../../agents/shell-path.ts";
import { pythonRunOf } from "../../model/runners/python.ts";
import { invocationOf, programName } from "../../model/runners/words.ts";
import { pathsOf } from "../../system/directories.ts";
import { kindOf } from "../../system/path-kind.ts";
import { findProgram } from "../../system/programs.ts";
import type { Evidence, Explanation, Signature } from "./signature.ts";

const VERSION_TIMEOUT_MS = 2000;
/** The MCP SDK needs this Node, so an older one is to blame for any crash. */
const OLDEST_USABLE_NODE = "18";
const ADVISED_NODE = "22";
/** How npm, yarn and servers state the Node that they need. */
const STATED_NODE =
  /(?:required: \{ ?"?node"?: ?|engine "node".*Expected version |(?:requires?|needs|upgrade to|at least) Node(?:\.?js)?(?: version)? ?|Node(?:\.?js)?(?: version)? ?(?=\S+ ?(?:\S+ |or \w+ )?is required))["'>=^v ]*(\d+(?:\.\d+)*)/i;
const VIRTUAL_ENVIRONMENTS = [".venv", "venv", "env"];

/** What a Node says of syntax and names that are newer than it, by the version that has them all. */
const NEWER_THAN_NODE: readonly (readonly [version: string, says: RegExp])[] = [
  ["18", /SyntaxError: Unexpected|Cannot find module 'node:|ERR_UNSUPPORTED_ESM_URL_SCHEME/],
  [
    "20",
    /\b(?:fetch|File|Blob|crypto|Headers|Request|Response|AbortController|structuredClone|\w+Stream) is not defined|\.to(?:Sorted|Reversed|Spliced) is not a function|Invalid regular expression flags|Unexpected (?:token|identifier) 'with'|\(intermediate value\)\.resolve is not a function/,
  ],
  [
    "22",
    /ERR_REQUIRE_ESM|ERR_UNKNOWN_BUILTIN_MODULE|node: bad option|Unknown file extension "\.ts"|\b(?:withResolvers|groupBy|fromAsync|markAsUncloneable|getBuiltinModule) is not a function|'(?:node:[\w/]+|util|fs)' does not provide|WebSocket is not defined/,
  ],
];

/** The Node that ran the server. Node names itself after a crash only from version 17 on. */
function nodeVersion({ said, launch, container }: Evidence): string | undefined {
  const named = /^Node\.js v([\d.]+)$/m.exec(said)?.[1];
  if (named || container || launch.transport !== "stdio") return named;
  const { command, env, cwd } = launch;
  const node = programName(command) === "node" ? command : findProgram("node", env);
  if (!node) return undefined;
  const { stdout } = spawnSync(node, ["--version"], {
    env,
    cwd,
    timeout: VERSION_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  return /^v([\d.]+)/.exec(String(stdout))?.[1];
}

function newest(versions: readonly string[]): string {
  return versions.reduce((a, b) => (a.localeCompare(b, "en", { numeric: true }) < 0 ? b : a));
}

function oldNode(evidence: Evidence): Explanation | undefined {
  const { said, line, packageRun } = evidence;
  const isNode = packageRun?.runner === "npx" || (line && invocationOf(line).program === "node");
  const needed = newest([
    isNode ? OLDEST_USABLE_NODE : "",
    STATED_NODE.exec(said)?.[1] ?? "",
    ...NEWER_THAN_NODE.filter(([, says]) => says.test(said)).map(([version]) => version),
  ]);
  const version = needed && nodeVersion(evidence);
  if (!version || newest([version, needed]) === version) return undefined;
  return {
    message: `It runs on Node ${version}, which is too old for it.`,
    hint: `Put Node ${newest([needed, ADVISED_NODE])} or newer first on its PATH. With nvm, make that version the default.`,
  };
}

/** The interpreter of a virtual environment beside the server's script, above it, or where it starts. */
function virtualPython({ launch, view }: Evidence): string | undefined {
  if (launch.transport !== "stdio") return undefined;
  const { host } = view.context;
  const { resolve, relative, sep } = pathsOf(host);
  const script = resolve(launch.cwd, pythonRunOf(launch)?.script ?? "script");
  const directories = [
    resolve(script, ".."),
    resolve(script, "../.."),
    resolve(script, "../../.."),
    launch.cwd,
  ];
  const interpreter = host.platform === "win32" ? "Scripts/python.exe" : "bin/python";
  const found = directories
    .flatMap((directory) => VIRTUAL_ENVIRONMENTS.map((name) => resolve(directory, name, interpreter)))
    .find((path) => kindOf(path) === "file");
  return found?.startsWith(launch.cwd + sep) ? relative(launch.cwd, found) : found;
}

function missingPythonModule(evidence: Evidence, module: string): Explanation {
  const { launch, line, packageRun, container, view } = evidence;
  const message = `Its Python has no module ${module}.`;
  if (container) return { message, hint: "Rebuild the image with that module, or use another tag." };
  if (packageRun)
    return { message, hint: "Add the module's package with --with, or name another version of the server." };
  if (line && invocationOf(line).program === "uv")
    return {
      message,
      hint: "Name the server's project with `uv --directory PATH run`, and `uv add` the module there.",
    };
  const python = virtualPython(evidence);
  if (!python || launch.transport !== "stdio")
    return {
      message,
      hint: "Install it for that Python, or make the command the python of the virtual environment that has it.",
    };

  const { resolve, dirname } = pathsOf(view.context.host);
  const started = /[\\/]/.test(launch.command) ? launch.command : findProgram(launch.command, launch.env);
  const isInUse = dirname(resolve(launch.cwd, started ?? "")) === dirname(resolve(launch.cwd, python));
  if (isInUse) return { message, hint: "Install the server's requirements into its virtual environment." };
  return {
    message: `${message} It starts outside the virtual environment, which no agent activates.`,
    hint: `Start it with ${python}.`,
  };
}

/** The failures of Node and Python themselves. */
export const RUNTIME_SIGNATURES: readonly Signature[] = [
  {
    // The system reports a script whose interpreter is gone as if the script itself were missing.
    rule: "start-failed",
    kinds: ["command-not-found", "not-executable"],
    explain({ launch, view }) {
      if (launch.transport !== "stdio") return undefined;
      const { command, cwd, env } = launch;
      const file = view.findProgram(command.includes("/") ? resolve(cwd, command) : command, env.PATH);
      const interpreter = file && /^#! *(\/\S+)/.exec(firstLineOf(file))?.[1];
      if (!interpreter || kindOf(interpreter)) return undefined;
      return {
        message: `Its #! line names ${interpreter}, which does not exist.`,
        hint: "Install the server again, or create its virtual environment anew: its interpreter has moved.",
      };
    },
  },
  {
    rule: "start-failed",
    says: /\\r['’]: (?:No such file|command not found)|\^M: bad interpreter/,
    explain: {
      message: "A script that it runs has Windows line ends (CRLF).",
      hint: "Save that script with LF line ends.",
    },
  },
  {
    // npx has a shell start the package's program, and ends with that shell's code.
    rule: "runner-failed",
    says: /^sh: (?:line )?(?:1: )?(?:\S*\/)?([\w.-]+): (?:(?:command )?not found|Permission denied)/m,
    explain: ({ packageRun, result }, program) =>
      packageRun?.ecosystem === "npm" && result.kind === "crashed" && (result.exitCode ?? 0) >= 126
        ? {
            message: `npx cannot start ${program} from its copy of the package, which may be incomplete.`,
            hint: "Delete _npx in the directory that `npm config get cache` prints. If it fails again, check the program's name, and start it outside the package's own source.",
          }
        : undefined,
  },
  {
    rule: "start-failed",
    // A server that runs on has only missed a helper, such as the one that opens a browser.
    kinds: ["crashed", "junk"],
    says: /env: ['‘]?([\w.-]+)['’]?: No such file|^\S*sh: (?:line )?(?:\d+: )?(?:exec: )?([\w.-]+): (?:command )?not found|\bspawn(?:Sync)? ([\w.-]+) ENOENT/m,
    explain: (_evidence, program) => ({
      message: `It starts ${program}, which is not on its PATH.`,
      hint: `Install ${program}, or add its directory to PATH in the server's variables.`,
    }),
  },
  {
    rule: "start-failed",
    says: /^pyenv: (\S+): command not found|No version is set for (?:command|shim:) (\S+)/m,
    explain: (_evidence, program) => ({
      message: `A version manager has no version of ${program} chosen where it starts.`,
      hint: "Choose a global version in pyenv, asdf or mise, or give the program's full path.",
    }),
  },
  {
    rule: "runtime-unfit",
    says: /unsupported operand type\(s\) for \|: '(?:type|\w*Alias|\w*Meta\w*)'|'type' object is not subscriptable|^ +match .*:\n.*\nSyntaxError|from 'typing' \(/m,
    explain: {
      message: "Its Python is too old for it.",
      hint: "Start it with a newer Python, by its full path or with uv's --python.",
    },
  },
  {
    rule: "runtime-unfit",
    says: /incompatible architecture|invalid ELF header/,
    explain: {
      message: "One of its native modules was built for another system or processor.",
      hint: "Install its packages anew on this machine, with the Node or Python that starts it.",
    },
  },
  {
    rule: "runtime-unfit",
    // A directory with a masked part cannot be named.
    says: /The module '([^*\n]+?)[\\/]node_modules[\\/].*\s+was compiled against a different Node\.js/,
    explain: (_evidence, directory) => ({
      message: "One of its native modules was built for another version of Node.",
      // Deleting the copy would cure it too, but some servers keep their data there.
      hint: `Run \`npm rebuild\` in ${directory}.`,
    }),
  },
  {
    rule: "runtime-unfit",
    says: /compiled against a different Node\.js version/,
    explain: {
      message: "One of its native modules was built for another version of Node.",
      hint: "Run `npm rebuild` in the directory that holds its node_modules.",
    },
  },
  {
    rule: "start-failed",
    says: /python[\d.]*(?:\.exe)?: can't open file '([^']+)'/i,
    explain: (_evidence, script) => ({
      message: `Python does not find ${script}.`,
      hint: "Correct the script's path.",
    }),
  },
  { rule: "runtime-unfit", kinds: ["crashed"], explain: oldNode },
  { rule: "runtime-unfit", says: /No module named '?([\w.]*\w)/, explain: missingPythonModule },
  {
    rule: "runtime-unfit",
    says: /ImportError: cannot import name '\w+' from '([\w.]+)'/,
    explain: (_evidence, module) => ({
      message: `Its Python has a version of ${module} that it was not written for.`,
      hint: "Update the server, or install the version that it needs. uvx takes that as --with.",
    }),
  },
];

/** Tried after the runners' signatures, since a module that is missing from npx's cache has another cure. */
export const MISSING_NODE_MODULE: Signature = {
  rule: "runtime-unfit",
  says: /Cannot find (?:module|package) '([^']+)'/,
  explain: (_evidence, module) => ({
    message: `Node does not find ${module}.`,
    hint: /^(?:[./]|\w:)/.test(module)
      ? "Build the server, or correct the path."
      : "Run `npm install` in the server's directory.",
  }),
};
