import { setTimeout as delay } from "node:timers/promises";
import {
  type AuthProvider,
  type JSONRPCMessage,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { UserError } from "../model/errors.ts";
import type { RemoteLaunch } from "../model/launch.ts";
import { remoteTransport } from "../system/remote-transport.ts";
import { type Id, isResponse, type Message, type Request } from "./message.ts";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;

/** Waits longer with each attempt, without keeping the process alive. */
export function backOff(attempt: number): Promise<void> {
  return delay(Math.min(FIRST_RETRY_MS * 2 ** attempt, LONGEST_RETRY_MS), undefined, { ref: false });
}

export function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof SseError) return error.code;
  // The SSE transport gives a failed POST's status in its message only.
  return Number(/^Error POSTing to endpoint \(HTTP (\d+)\)/.exec((error as Error).message)?.[1]) || undefined;
}

const dropped = (): UserError =>
  new UserError("the connection dropped before the server answered", "The request may have taken effect.");

export interface SessionEvents {
  /** Anything but the response to a request. */
  message(message: Message): void;
  /** The server no longer knows this session. */
  lost(): void;
}

interface Call {
  readonly resolve: (response: Message | undefined) => void;
  readonly reject: (error: Error) => void;
  readonly abort?: AbortController;
}

/** One session with a remote server, in which every request ends: answered, failed or cancelled. */
export class Session {
  private readonly transport: Transport;
  private readonly calls = new Map<Id, Call>();
  private isLost = false;
  private isReopening = false;

  constructor(
    launch: RemoteLaunch,
    login: AuthProvider | undefined,
    private readonly events: SessionEvents,
  ) {
    this.transport = remoteTransport(launch, login);
    this.transport.onmessage = (received) => {
      const message = received as Message;
      if (isResponse(message)) this.calls.get(message.id)?.resolve(message);
      else events.message(message);
    };
  }

  async open(): Promise<void> {
    try {
      await this.transport.start();
    } catch (error) {
      await this.transport.close();
      throw error;
    }
    this.transport.onerror = (error) => {
      if (error.message.startsWith("Maximum reconnection attempts")) void this.reopenStream();
      if (!(error instanceof SseError)) return;
      // An SSE session lives as long as its stream. Left open, the stream would join a new one unprepared.
      for (const call of this.calls.values()) call.reject(dropped());
      this.lose();
    };
  }

  /** Resolves to the response, or to nothing once cancelled. Only an `abortable` request is ever cut off. */
  async request(
    request: Request,
    { abortable = false, headers = {} }: { abortable?: boolean; headers?: Record<string, string> } = {},
  ): Promise<Message | undefined> {
    const abort = abortable ? new AbortController() : undefined;
    try {
      const response = await new Promise<Message | undefined>((resolve, reject) => {
        this.calls.set(request.id, { resolve, reject, abort });
        const onRequestStreamEnd = (): void => void (this.calls.has(request.id) && reject(dropped()));
        const options = { headers, requestSignal: abort?.signal, onRequestStreamEnd };
        this.transport.send(request as JSONRPCMessage, options).catch(reject);
      });
      const version = request.method === "initialize" && response?.result?.protocolVersion;
      if (typeof version === "string") this.transport.setProtocolVersion?.(version);
      return response;
    } finally {
      this.calls.delete(request.id);
      this.closeIfDone();
    }
  }

  send(message: Message): Promise<void> {
    return this.transport.send(message as JSONRPCMessage);
  }

  /** Stops waiting for a request. Returns whether that was enough to tell the server. */
  cancel(id: Id): boolean {
    const call = this.calls.get(id);
    call?.resolve(undefined);
    call?.abort?.abort();
    return call?.abort !== undefined;
  }

  /** Whether the server refused a message, without acting on it, because the session is gone. */
  hasExpired(error: unknown): boolean {
    const status = httpStatusOf(error);
    const hasState = !(this.transport instanceof StreamableHTTPClientTransport) || this.transport.sessionId;
    // The specification says 404. Servers built from the SDKs' examples say 400.
    const saysSo =
      status === 404 || (status === 400 && /session|not initialized/i.test((error as Error).message));
    return Boolean(hasState) && saysSo;
  }

  /** Requests in flight keep their streams, since they may still be answered. */
  lose(): void {
    if (!this.isLost) this.events.lost();
    this.isLost = true;
    this.closeIfDone();
  }

  async close(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport) {
      await this.transport.terminateSession().catch(() => {});
    }
    await this.transport.close();
  }

  private closeIfDone(): void {
    if (this.isLost && this.calls.size === 0) void this.transport.close();
  }

  /** The SDK gives up on the server's own stream after two tries. The session may outlive a longer outage. */
  private async reopenStream(): Promise<void> {
    if (this.isReopening || !(this.transport instanceof StreamableHTTPClientTransport)) return;
    this.isReopening = true;
    for (let attempt = 0; !this.isLost; attempt++) {
      await backOff(attempt);
      const status = await this.transport.resumeStream("").then(
        () => 200,
        (error) => httpStatusOf(error) ?? 503,
      );
      if ((status === 400 || status === 404) && this.transport.sessionId) this.lose();
      if (status < 500) break;
    }
    this.isReopening = false;
  }
}
