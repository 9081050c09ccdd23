import { unlessAborted } from "./abort.ts";

/** Runs actions one at a time, in the order they came. One that is aborted while it waits never runs. */
export class Queue {
  #end: Promise<unknown> = Promise.resolve();

  constructor(private readonly onEmpty?: () => void) {}

  run<T>(signal: AbortSignal, action: () => Promise<T>): Promise<T> {
    const result = unlessAborted(this.#end, signal).then(action);
    const end = Promise.allSettled([this.#end, result]).then(() => {
      if (this.#end === end) this.onEmpty?.();
    });
    this.#end = end;
    return result;
  }
}
