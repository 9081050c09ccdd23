import { type Option, oneOf, readOptions, valuesOf } from "./options.ts";
import { type CommandLine, type Invocation, invocationOf, type Word } from "./words.ts";

/** A `run` or `exec` of docker, or of a program that takes its arguments. */
export interface ContainerRun {
  readonly engine: string;
  /** Compose keeps stdin open, gives no terminal where there is none, and has variables in its own file. */
  readonly isCompose: boolean;
  readonly subcommand: Word;
  readonly options: readonly Option[];
  /** For `exec`, the container. For Compose, the service. */
  readonly image?: Word;
  /** What follows the image, which the engine hands to the container unread. */
  readonly serverWords: readonly Word[];
}

const isEngine = oneOf("docker podman nerdctl finch");
const engineOptionTakesValue = oneOf(
  "-c --context -H --host -l --log-level --config --connection --url --tlscacert --tlscert --tlskey --namespace",
);
/** Nearly every option of `run` takes a value, so this lists the others. */
const isSwitch = oneOf(`-i --interactive -t --tty -d --detach -P --publish-all -q --quiet --rm --rmi --init
  --privileged --read-only --read-only-tmpfs --no-healthcheck --oom-kill-disable --sig-proxy --help --replace
  --disable-content-trust --use-api-socket --env-host --http-proxy --no-hosts --no-hostname --tls-verify
  --passwd --rootfs --unsetenv-all -T --no-TTY --no-tty --no-deps --build --service-ports --use-aliases
  --remove-orphans --quiet-pull --quiet-build --dry-run`);
const isComposeProgram = oneOf("docker-compose podman-compose");
const composeOptionTakesValue = oneOf(
  "-f --file -p --project-name --project-directory --profile --env-file --ansi --progress --parallel",
);

/** The subcommand of an engine or of its Compose, and the words after it. */
function subcommandOf({ program, words }: Invocation): { isCompose: boolean; words: readonly Word[] } {
  if (isComposeProgram(program))
    return { isCompose: true, words: readOptions(words, composeOptionTakesValue).operands };
  const operands = isEngine(program) ? readOptions(words, engineOptionTakesValue).operands : [];
  const [first, ...rest] = operands;
  if (first?.text === "compose") return subcommandOf({ program: "docker-compose", words: rest });
  return { isCompose: false, words: first?.text === "container" ? rest : operands };
}

/** `compose up` shows its services' output as a log, and hands them no stdin. */
export function isComposeUp(line: CommandLine): boolean {
  const { isCompose, words } = subcommandOf(invocationOf(line));
  return isCompose && words[0]?.text === "up";
}

export function containerRunOf(line: CommandLine): ContainerRun | undefined {
  const invocation = invocationOf(line);
  const { isCompose, words } = subcommandOf(invocation);
  const [subcommand, ...rest] = words;
  if (subcommand?.text !== "run" && subcommand?.text !== "exec") return undefined;
  const read = readOptions(rest, (name) => !isSwitch(name));
  const [image, ...serverWords] = read.operands;
  return { engine: invocation.program, isCompose, subcommand, options: read.options, image, serverWords };
}

export function findSwitch({ options }: ContainerRun, ...names: readonly string[]): Option | undefined {
  return options.find(({ name, value }) => names.includes(name) && value?.text !== "false");
}

/** What each `-e` is given: `NAME` or `NAME=value`. */
export function variableOptions({ options }: ContainerRun): string[] {
  return valuesOf(options, "-e", "--env").map(({ text }) => text);
}

/** The variables that a bare `-e NAME` takes from the engine's own environment. */
export function passedVariables(line: CommandLine): string[] {
  // Every command asks this of every entry, and few have either subcommand.
  const run = line.args.some((arg) => /run|exec/.test(arg)) && containerRunOf(line);
  if (!run) return [];
  // In `env NAME=1 docker run -e NAME`, the command line has the value itself.
  const words = line.args.flatMap((arg) => arg.split(" "));
  const isAssigned = (name: string): boolean => words.some((word) => word.startsWith(`${name}=`));
  return [...new Set(variableOptions(run))].filter(
    (name) => /^[A-Za-z_]\w*$/.test(name) && !isAssigned(name),
  );
}
