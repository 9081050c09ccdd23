import type { Host } from "../../model/host.ts";
import type { Answer, Backend, Setup, Turn } from "../backend.ts";
import { CrashError } from "./failures.ts";
import { readOnlyInstructions } from "./instructions.ts";
import { Worker } from "./worker.ts";

const IDLE_MS = 10 * 60 * 1000;

/** Answers through a read-only Gemini CLI that stays running between turns. */
export class WarmBackend implements Backend {
  #current?: Worker;
  /** Every running worker, with its number of unfinished turns. One that was replaced finishes those. */
  readonly #load = new Map<Worker, number>();
  #idle?: NodeJS.Timeout;

  constructor(
    private readonly host: Host,
    private readonly idleMs = IDLE_MS,
  ) {}

  prewarm(setup: Setup): void {
    try {
      this.#workerFor(setup);
      this.#releaseUnused();
    } catch {
      // The first call meets the same failure, and has someone to tell.
    }
  }

  async answer(turn: Turn): Promise<Answer> {
    try {
      return await this.#attempt(turn);
    } catch (error) {
      if (!(error instanceof CrashError)) throw error;
      // Nothing was changed, so asking again is safe.
      return this.#attempt(turn);
    }
  }

  close(): void {
    clearTimeout(this.#idle);
    for (const worker of this.#load.keys()) this.#stop(worker);
  }

  async #attempt(turn: Turn): Promise<Answer> {
    turn.signal.throwIfAborted();
    const worker = this.#workerFor(turn);
    this.#addLoad(worker, 1);
    try {
      return await worker.answer(turn);
    } finally {
      this.#addLoad(worker, -1);
    }
  }

  #workerFor(setup: Setup): Worker {
    const instructions = readOnlyInstructions(setup);
    if (!this.#current?.canServe(instructions)) {
      this.#current = new Worker(this.host, instructions);
      this.#load.set(this.#current, 0);
    }
    return this.#current;
  }

  #addLoad(worker: Worker, change: number): void {
    const turns = this.#load.get(worker);
    if (turns !== undefined) this.#load.set(worker, turns + change);
    this.#releaseUnused();
  }

  #releaseUnused(): void {
    clearTimeout(this.#idle);
    for (const [worker, turns] of this.#load) {
      if (turns > 0) continue;
      if (worker !== this.#current) this.#stop(worker);
      else this.#idle = setTimeout(() => this.#stop(worker), this.idleMs);
    }
  }

  #stop(worker: Worker): void {
    worker.stop();
    this.#load.delete(worker);
    if (worker === this.#current) this.#current = undefined;
  }
}
