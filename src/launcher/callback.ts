import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { UserError } from "../model/errors.ts";

const WAIT_MINUTES = 10;

export interface Callback {
  readonly url: string;
  readonly state: string;
  /** The query of the first redirect that carries `state`. */
  received(): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback for the browser's return. Port 0 takes a free one. */
export async function listenForCallback(port: number): Promise<Callback> {
  const state = randomUUID();
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ""));
    const isOurs = query.get("state") === state;
    response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain; charset=utf-8" });
    if (isOurs)
      response.end("You can close this tab and return to mcpctl.\n", () => server.emit("callback", query));
    else response.end("This is not the login that mcpctl is waiting for.\n");
  });
  const received = new Promise<URLSearchParams>((resolve) => server.once("callback", resolve));
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    throw new UserError(
      `cannot listen on port ${port} for the login's callback (${(error as NodeJS.ErrnoException).code})`,
      "Close the program that uses it, or give another with --callback-port.",
    );
  }
  return {
    // The form that Claude Code uses, so that a client registered for it works here.
    url: `http://localhost:${(server.address() as AddressInfo).port}/callback`,
    state,
    received: () =>
      new Promise((resolve, reject) => {
        const late = new UserError(`the login was not finished in ${WAIT_MINUTES} minutes`, "Try again.");
        setTimeout(() => reject(late), WAIT_MINUTES * 60_000).unref();
        void received.then(resolve);
      }),
    close: () => server.close().closeAllConnections(),
  };
}
