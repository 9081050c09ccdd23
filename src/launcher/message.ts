import { isTable, type Table, type Value } from "../model/json.ts";

export type Id = string | number;

/** A JSON-RPC message, typed only as far as the launcher looks into it. */
export interface Message {
  readonly jsonrpc: "2.0";
  readonly id?: Id | null;
  readonly method?: string;
  readonly params?: Table;
  readonly result?: Table;
  readonly error?: { readonly code: number; readonly message: string };
}

export type Request = Message & { readonly id: Id; readonly method: string };
export type Response = Message & { readonly id: Id };

export const ERROR = { parse: -32700, request: -32600, method: -32601, params: -32602, internal: -32603 };

export const isRequest = (message: Message): message is Request =>
  message.method !== undefined && message.id !== undefined;

export const isResponse = (message: Message): message is Response =>
  message.method === undefined && message.id !== undefined;

export const isMessage = (value: Value | undefined): value is Table & Message => isTable(value);

export function failure(id: Id | null, code: number, message: string): Message {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

export function notification(method: string, params?: Table): Message {
  return { jsonrpc: "2.0", method, params };
}

/** The request that a message cancels. */
export function cancelledBy({ method, params }: Message): Id | undefined {
  return method === "notifications/cancelled" ? (params?.requestId as Id | undefined) : undefined;
}

export function parseLine(line: Buffer | string): Value | undefined {
  try {
    return JSON.parse(line.toString().trim());
  } catch {
    return undefined;
  }
}

export function formatLine(message: Message | readonly Message[]): string {
  return `${JSON.stringify(message)}\n`;
}
