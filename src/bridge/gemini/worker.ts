import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFileSync } from "atomically";
import type { Host } from "../../model/host.ts";
import { fingerprint } from "../../system/hash.ts";
import type { Answer, Session, Turn } from "../backend.ts";
import { privateDirectory } from "../locations.ts";
import { Queue } from "../queue.ts";
import { AcpProcess } from "./acp-process.ts";
import { prompt } from "./acp-turn.ts";
import { GeminiChild, userEnvironment } from "./child.ts";
import { CrashError, SignInError } from "./failures.ts";
import type { Instructions } from "./instructions.ts";

/** Gemini CLI cannot close a session, so only a new process gives the memory back. */
const MAX_SESSIONS = 60;
const MAX_TURNS = 1000;

const SESSION_LOST =
  "Gemini CLI could not reopen its session, so it was given the conversation's text, without the files read earlier.";

interface OpenedSession {
  readonly sessionId: string;
  readonly models?: { readonly currentModelId: string };
}

interface OpenSession {
  readonly id: string;
  readonly defaultModel: string;
  readonly seen: number;
}

/** A Gemini CLI process that runs under one set of instructions, and the sessions that it holds. */
export class Worker {
  readonly #directory: string;
  readonly #empty: string;
  readonly #files: Record<keyof Instructions, string>;
  readonly #gemini: AcpProcess;
  readonly #sessions = new Map<string, OpenSession>();
  readonly #openings = new Queue();
  #opened = 0;
  #turns = 0;
  #isSignedIn = false;

  constructor(
    host: Host,
    private readonly instructions: Instructions,
  ) {
    this.#directory = privateDirectory(host);
    this.#empty = join(this.#directory, "empty");
    // Named by content, so that bridges share them and nothing needs tidying after a crash.
    this.#files = {
      system: `system-${fingerprint(instructions.system)}.md`,
      policy: `policy-${fingerprint(instructions.policy)}.toml`,
    };
    this.#writeFiles();
    const { policy, system } = this.#files;
    const child = new GeminiChild(host, {
      // The policy's path is relative because Gemini CLI splits it at commas.
      args: ["--acp", "--approval-mode", "default", "--policy", policy, "--admin-policy", policy],
      cwd: this.#directory,
      env: {
        ...userEnvironment(host),
        // Distrust is what keeps out a repository's settings, hooks, servers and GEMINI.md.
        GEMINI_CLI_TRUST_WORKSPACE: "false",
        GEMINI_SANDBOX: "false",
        GEMINI_SYSTEM_MD: join(this.#directory, system),
      },
    });
    this.#gemini = new AcpProcess(child);
  }

  canServe({ system, policy }: Instructions): boolean {
    const isWorn = this.#opened >= MAX_SESSIONS || this.#turns >= MAX_TURNS;
    const isSame = system === this.instructions.system && policy === this.instructions.policy;
    return isSame && !isWorn && !this.#gemini.isBroken;
  }

  async answer(turn: Turn): Promise<Answer> {
    this.#turns++;
    // Gemini CLI sends a listing of the session's directory, so without file access that is an empty one.
    const directory = turn.project?.root ?? this.#empty;
    const stored = turn.session?.directory === directory ? turn.session : undefined;
    const resumed = stored && (await this.#resume(stored, turn.signal));
    const session = resumed ?? (await this.#open(directory, turn.signal));

    const modelId = turn.model || session.defaultModel;
    await this.#gemini.request("session/set_model", { sessionId: session.id, modelId }, turn.signal);
    const unseen = turn.history.filter(({ number }) => number > session.seen);
    // Trouble can make Gemini CLI change a session's model for good, so only a smooth turn keeps it open.
    this.#sessions.delete(session.id);
    const { wasRetried, ...answer } = await prompt(this.#gemini, session.id, turn, unseen);
    if (!wasRetried) this.#sessions.set(session.id, { ...session, seen: turn.number });
    return {
      ...answer,
      notes: stored && !resumed ? [SESSION_LOST, ...answer.notes] : answer.notes,
      session: { id: session.id, directory, seen: turn.number },
    };
  }

  stop(): void {
    this.#gemini.stop();
  }

  async #resume(stored: Session, signal: AbortSignal): Promise<OpenSession | undefined> {
    const open = this.#sessions.get(stored.id);
    // Otherwise another bridge has taken a turn since, and what this process remembers is out of date.
    if (open?.seen === stored.seen) return open;
    // Only a new session checks the sign-in. A loaded one would go looking for the machine's cloud credentials.
    if (!this.#isSignedIn) await this.#open(this.#empty, signal);
    try {
      return await this.#open(stored.directory, signal, stored);
    } catch (error) {
      if (signal.aborted || error instanceof CrashError || error instanceof SignInError) throw error;
      return undefined;
    }
  }

  /** One at a time: concurrent openings contend for a lock in Gemini CLI, and back off for minutes. */
  #open(cwd: string, signal: AbortSignal, stored?: Session): Promise<OpenSession> {
    this.#opened++;
    return this.#openings.run(signal, () => this.#openNow(cwd, signal, stored));
  }

  async #openNow(cwd: string, signal: AbortSignal, stored?: Session): Promise<OpenSession> {
    this.#writeFiles();
    const { sessionId, models } = await this.#gemini.request<OpenedSession>(
      stored ? "session/load" : "session/new",
      { cwd, mcpServers: [], sessionId: stored?.id },
      signal,
    );
    this.#isSignedIn = true;
    const defaultModel = models?.currentModelId ?? "auto";
    return { id: stored?.id ?? sessionId, defaultModel, seen: stored?.seen ?? 0 };
  }

  /** Gemini CLI reads these anew for each session, and runs without any limit if the policy is missing. */
  #writeFiles(): void {
    mkdirSync(this.#empty, { recursive: true, mode: 0o700 });
    for (const kind of ["system", "policy"] as const) {
      const file = join(this.#directory, this.#files[kind]);
      const text = this.instructions[kind];
      if (!existsSync(file) || readFileSync(file, "utf8") !== text)
        writeFileSync(file, text, { fsync: false });
    }
  }
}
