import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { UserError } from "../../model/errors.ts";
import type { Environment, Host } from "../../model/host.ts";
import type { Answer, Backend, Turn } from "../backend.ts";
import { privateDirectory } from "../locations.ts";
import { GeminiChild, userEnvironment } from "./child.ts";
import { explainExit, explainFailure, NO_ANSWER } from "./failures.ts";
import { composePrompt, sandboxInstructions } from "./instructions.ts";

const MAX_COPIED_FILES = 50_000;
const MAX_COPIED_BYTES = 500 * 1024 * 1024;
const POLICY = ".gemini/policy.toml";

/** The lines of `--output-format stream-json`. */
interface StreamEvent {
  readonly type?: string;
  readonly role?: string;
  readonly content?: string;
  readonly tool_name?: string;
  readonly status?: string;
  readonly error?: { readonly message?: string };
  readonly stats?: { input_tokens?: number; output_tokens?: number; models?: Record<string, unknown> };
}

function parseEvent(line: string): StreamEvent {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

async function put(file: string, content: string | Buffer, mode?: number): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content, { mode });
}

/** Code in the sandbox can read all that is mounted, so it gets only what Gemini may read anyway. */
async function copyProject({ project, signal, onActivity }: Turn, target: string): Promise<void> {
  let [files, bytes] = [0, 0];
  for await (const file of project?.filesIn(project.root) ?? []) {
    signal.throwIfAborted();
    onActivity("Copying the project for the sandbox");
    if (/^\.gemini[. ]*(?:\/|$)/i.test(file.name)) continue;
    bytes += file.bytes.length;
    if (++files > MAX_COPIED_FILES || bytes > MAX_COPIED_BYTES) {
      throw new UserError(
        "The project is too large to copy into the sandbox (over 50,000 files or 500 MB).",
        "Leave some out with .geminiignore.",
      );
    }
    await put(join(target, file.name), file.bytes, file.mode & 0o777);
  }
}

async function writeInstructions(turn: Turn, directory: string): Promise<void> {
  const { system, policy } = sandboxInstructions(turn);
  // On the command line, the request would be limited in size and have its @words rewritten.
  const request = composePrompt(turn.message, turn.attachments, turn.history);
  await put(join(directory, ".gemini/system.md"), `${system}\n\n${request}`);
  await put(join(directory, POLICY), policy);
  await put(join(directory, ".gemini/settings.json"), JSON.stringify({ hooksConfig: { enabled: false } }));
  // Gemini CLI loads the first .env that it finds, and one further up could switch the sandbox off.
  await put(join(directory, ".gemini/.env"), "");
}

function sandboxEnvironment(user: Environment): Environment {
  const inside = { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_SYSTEM_MD: "true" };
  const namesAnEngine = /^(?:docker|podman|runsc|lxc|sandbox-exec)$/i.test(user.GEMINI_SANDBOX?.trim() ?? "");
  return {
    // The default profile on macOS lets code read the whole disk.
    SEATBELT_PROFILE: "strict-open",
    ...user,
    ...inside,
    GEMINI_SANDBOX: namesAnEngine ? user.GEMINI_SANDBOX : "true",
    // A container gets only the variables that are listed here.
    SANDBOX_ENV: [user.SANDBOX_ENV ?? "", ...Object.entries(inside).map((pair) => pair.join("="))].join(","),
  };
}

async function collectAnswer(child: GeminiChild, turn: Turn): Promise<Answer> {
  const passages = [""];
  let result: StreamEvent | undefined;
  let failure: UserError | undefined;
  createInterface({ input: child.process.stderr }).on("line", (line) => {
    turn.onActivity("Gemini is working in its sandbox");
    // As on the warm path, one retry is let through.
    if (!line.startsWith("Attempt 2 failed")) return;
    failure ??= explainFailure(null, line, turn.model);
    child.stop();
  });
  for await (const line of createInterface({ input: child.process.stdout })) {
    const event = parseEvent(line);
    turn.onActivity(
      event.tool_name ? `Gemini is using ${event.tool_name}` : "Gemini is working in its sandbox",
    );
    if (event.type === "message" && event.role === "assistant")
      passages.push(`${passages.pop()}${event.content}`);
    if (event.type === "tool_use") passages.push("");
    if (event.type === "result") result = event;
  }
  const exit = await child.exit;
  turn.signal.throwIfAborted();
  if (failure) throw failure;
  if (!result) throw explainExit(exit);
  if (exit.code !== 0) throw explainFailure(exit.code, result.error?.message ?? exit.stderr, turn.model);
  const text = passages.filter((passage) => passage.trim() !== "").join("\n\n");
  if (text === "") throw NO_ANSWER;
  return {
    text,
    model: Object.keys(result.stats?.models ?? {}).at(-1) ?? (turn.model || "auto"),
    inputTokens: result.stats?.input_tokens ?? 0,
    outputTokens: result.stats?.output_tokens ?? 0,
    notes: result.status === "success" ? [] : ["Gemini stopped early."],
  };
}

/** Answers through a Gemini CLI of its own, which may run code, in its sandbox and on a copy of the project. */
export class SandboxBackend implements Backend {
  constructor(private readonly host: Host) {}

  async answer(turn: Turn): Promise<Answer> {
    await mkdir(privateDirectory(this.host), { recursive: true, mode: 0o700 });
    const directory = await mkdtemp(join(privateDirectory(this.host), "sandbox-"));
    try {
      await copyProject(turn, directory);
      await writeInstructions(turn, directory);
      return await this.#run(turn, directory);
    } finally {
      // A container can leave files that only root may remove; the answer matters more.
      await rm(directory, { recursive: true, force: true }).catch(() => {});
    }
  }

  #run(turn: Turn, cwd: string): Promise<Answer> {
    turn.signal.throwIfAborted();
    const args = [
      ...["--prompt", "Reply to the message at the end of your instructions."],
      ...["--output-format", "stream-json", "--approval-mode", "default", "--policy", POLICY],
      ...(turn.model ? ["--model", turn.model] : []),
    ];
    const child = new GeminiChild(this.host, {
      args,
      cwd,
      env: sandboxEnvironment(userEnvironment(this.host)),
    });
    child.process.stdin.end();
    const stop = () => child.stop();
    turn.signal.addEventListener("abort", stop);
    return collectAnswer(child, turn).finally(() => turn.signal.removeEventListener("abort", stop));
  }
}
