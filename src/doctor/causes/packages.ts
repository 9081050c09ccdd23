import { type Evidence, fetched, ifOnlySlow, type Signature } from "./signature.ts";

/** npm and uv, when they cannot reach a registry. */
export const REGISTRY_UNREACHABLE =
  /^npm (?:error|ERR!) +code:? '?(?:ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONN\w+|E\w+UNREACH|E\w+TIMEOUT|E407|E429|E5\d\d)|ERR_PNPM_META_FETCH_FAIL|^error: \w+ downloading package manifest|Failed to (?:fetch|download)\b[\s\S]*(?:error sending request|dns error|timed out)/m;
/** Lines of npm, uv, docker and podman that are printed while they fetch. */
const FETCHING =
  /^npm (?:warn|notice|http)|^\s*(?:Download|Resolv|Building|Built|Prepar|Updat|Pulling|Trying to pull|Getting image|Copying blob|Unable to find image)|: (?:Pull|Waiting|Download|Verifying|Already exists)/i;

function isStillFetching({ said, result, packageRun, container }: Evidence): boolean {
  const lastLine = said.trim().split("\n").at(-1);
  // A container engine always says when it pulls, but npx is silent.
  const canBeSilent = !!packageRun && !container;
  return result.detail.includes("initialize") && (lastLine ? FETCHING.test(lastLine) : canBeSilent);
}

/** The failures of npx, uvx and their kind. */
export const PACKAGE_SIGNATURES: readonly Signature[] = [
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) code E40[13]|lack of valid authentication credentials|ERR_PNPM_FETCH_40[13]|^error: GET \S+ - 40[13]/m,
    explain: (evidence) => ({
      message: `The registry refuses to hand out ${fetched(evidence)}.`,
      hint: "Log in to the registry, or renew the token in your .npmrc or uv's settings.",
    }),
  },
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) code E404|was not found in the\s+package\s+registry|ERR_PNPM_FETCH_404|No matching distribution found for|^error: GET \S+ - 404/m,
    explain: (evidence) => ({
      message: `The registry does not have ${fetched(evidence)}, or a package that it needs.`,
      hint: "Check the name. npx runs npm's packages and uvx runs PyPI's; a private one needs its registry.",
    }),
  },
  {
    rule: "runner-failed",
    says: /No matching version found for (\S+?)\.?(?: |$)|No version matching "(\S+)" found for specifier "\S+" \(but|there is no\s+version\s+of\s+(\S+)/m,
    explain: (_evidence, spec) => ({
      message: `The registry has no version that matches ${spec}.`,
      hint: "Name a version that is published.",
    }),
  },
  {
    rule: "runner-failed",
    says: /(?:requires|does\s+not\s+satisfy)\s+Python\s*([<>=~!]+[\d.]*\d)|No interpreter found for Python (\S+)/,
    explain: (_evidence, version) => ({
      message: `It needs Python ${version}, which uv does not use here.`,
      hint: "Install such a Python with `uv python install`, and name it with --python before the package.",
    }),
  },
  {
    rule: "runner-failed",
    says: /Use `(uvx --from [^`]+)` instead/,
    explain: (_evidence, command) => ({
      message: "The package's program has another name than the package.",
      hint: `Start it as \`${command}\`.`,
    }),
  },
  {
    rule: "runner-failed",
    says: /could not determine executable to run|does not provide any executables|is not provided by package/,
    explain: (evidence) => ({
      message: `The runner finds no program to start in ${fetched(evidence)}.`,
      hint: "Check that this package is the server. If it has several programs, use `npx -p PACKAGE PROGRAM` or `uvx --from PACKAGE PROGRAM`.",
    }),
  },
  {
    rule: "runner-failed",
    says: /unexpected argument '(-[\w-]+)' found[\s\S]*Usage: (uvx?)\b/,
    explain: (_evidence, option, runner) => ({
      message: `${runner} has no option ${option}.`,
      hint: "Remove it, or put it after the package if it is the server's.",
    }),
  },
  {
    rule: "runner-failed",
    says: /Failed to spawn: `([^`]+)`/,
    explain: (_evidence, program) => ({
      message: `uv does not find ${program} in the directory where it starts.`,
      hint: "Name the server's project with `uv --directory PATH run`.",
    }),
  },
  {
    rule: "runner-failed",
    says: /^error: No such file or directory \(os error 2\)/m,
    explain: ({ line }) =>
      line?.args.some((arg) => arg.startsWith("--directory"))
        ? {
            message: "The directory that uv is given does not exist.",
            hint: "Correct the path after --directory.",
          }
        : undefined,
  },
  {
    rule: "runner-failed",
    says: /ENOSPC|no space left on device/i,
    explain: { message: "The disk is full.", hint: "Free some space, as by clearing the runner's cache." },
  },
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) code ENOTCACHED|npx canceled due to missing packages|because the network was disabled/m,
    explain: (evidence) => ({
      message: `The runner has no copy of ${fetched(evidence)}, and is told not to fetch it.`,
      hint: "Remove --offline or --no from its arguments or from the runner's settings.",
    }),
  },
  {
    rule: "runner-failed",
    says: /syscall spawn git|Git executable not found/,
    explain: (evidence) => ({
      message: `The runner needs git to fetch ${fetched(evidence)}, and finds none on its PATH.`,
      hint: "Install git, or add its directory to PATH in the server's variables.",
    }),
  },
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) code EBADPLATFORM|wheel for the current platform|no wheels with a matching/m,
    explain: (evidence) => ({
      message: `There is no build of ${fetched(evidence)}, or of a package that it needs, for this system.`,
      hint: "Use the server's container. With uvx, another --python may have one.",
    }),
  },
  {
    rule: "runner-failed",
    says: /gyp ERR!|Failed to build `/,
    explain: {
      message: "A package has to be compiled here, and its build fails.",
      hint: "Install the compiler and libraries that the output asks for, or use a Node or Python for which the package comes built.",
    },
  },
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) code EINVALID(?:TAG|PACKAGE)NAME/m,
    explain: {
      message: "What npm takes for the package is no package's name.",
      hint: 'Correct the name, and make each word an item of "args".',
    },
  },
  {
    rule: "runner-failed",
    says: /_npx\S+\.bin\/\S+: (?:line )?\d+: (?:syntax error|import: )/i,
    explain: (evidence) => ({
      message: `The program of ${fetched(evidence)} has no #! line, so a shell tries to read it.`,
      hint: "Name another version, or install the package and start its script with node.",
    }),
  },
  {
    rule: "runner-failed",
    says: /cache folder contains root-owned files|^npm (?:error|ERR!) code EACCES|Failed to initialize cache at/m,
    explain: {
      message: "The runner cannot write to its cache.",
      hint: "Make yourself the owner of ~/.npm or ~/.cache/uv. A run under sudo may have taken it over.",
    },
  },
  {
    rule: "runner-failed",
    says: /(?:ENOTEMPTY|ENOENT.*package\.json|Cannot find (?:module|package)|EJSONPARSE)[\s\S]*?[\\/]_npx[\\/](\w+)|[\\/]_npx[\\/](\w+)[\\/](?:package\.json|[\s\S]*SyntaxError: (?:Unexpected end|Invalid or unexpected))/,
    explain: (_evidence, folder) => ({
      message: "Its copy in npx's cache is incomplete, as after an interrupted download.",
      hint: `Delete _npx/${folder} in the directory that \`npm config get cache\` prints. If it fails again, this release is broken: name an earlier version.`,
    }),
  },
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) (?:code (?:EINTEGRITY|ECOMPROMISED|TAR_\w+|Z_\w+)|path .*_cacache|.*Unexpected end of JSON input)|failed to .*[\\/]archive-v\d|Failed to (?:read from|deserialize) .*cache|The wheel is invalid/m,
    explain: {
      message: "The runner's cache is damaged.",
      hint: "Run `npm cache verify` or `uv cache clean`, then the server's command once in a terminal.",
    },
  },
  {
    rule: "runner-failed",
    says: /^npm (?:error|ERR!) +code:? '?\w*(?:CERT|UNABLE_TO_VERIFY)|invalid peer certificate/m,
    explain: {
      message: "The runner does not accept the registry's certificate, as behind a proxy that inspects TLS.",
      hint: "Name your authority's certificate in NODE_EXTRA_CA_CERTS for npx, or in SSL_CERT_FILE for uvx.",
    },
  },
  {
    rule: "runner-failed",
    says: REGISTRY_UNREACHABLE,
    explain: (evidence) => ({
      message: `The runner cannot reach the registry to fetch ${fetched(evidence)}.`,
      hint: "Check the network and the registry's address. Behind a proxy, set HTTPS_PROXY.",
    }),
  },
  {
    rule: "server-timeout",
    kinds: ["timeout"],
    explain(evidence) {
      if (!isStillFetching(evidence)) return undefined;
      return {
        message: `It does not answer in time, and may still be downloading ${fetched(evidence)}.`,
        effect: evidence.limit.agentsMs ? undefined : ifOnlySlow(evidence),
        hint: "Run its command once in a terminal, where no limit cuts the first download short.",
      };
    },
  },
];

/** Tried last. What npm itself reports is at least no fault of the server's arguments. */
export const NPM_FAILURE: Signature = {
  rule: "runner-failed",
  says: /^npm (?:error|ERR!) code (E\w+)/m,
  explain: (evidence, code) => ({
    message: `npm fails with ${code} before it has started ${fetched(evidence)}.`,
    hint: "Run its command in a terminal, and correct what npm reports.",
  }),
};
