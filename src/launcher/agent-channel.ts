import { type Value, valueAt } from "../model/json.ts";
import { allowsTool, type ToolFilter } from "../model/server.ts";
import { readLines } from "./lines.ts";
import {
  cancelledBy,
  ERROR,
  failure,
  formatLine,
  type Id,
  isMessage,
  isRequest,
  isResponse,
  type Message,
  parseLine,
} from "./message.ts";

interface Batch {
  readonly waiting: Set<Id>;
  readonly responses: Message[];
}

/** `line` is the message as the agent wrote it, unless it came in a batch. */
type Forward = (message: Message, line?: Buffer) => void;

/**
 * The launcher's stdio, where the tool filter is applied. Servers get single messages, because later
 * versions of MCP have no batches; the responses to a batch are gathered again here.
 */
export class AgentChannel {
  /** Ids of unanswered `tools/list` requests, as text, since some clients take "1" for 1. */
  private readonly listings = new Set<string>();
  private readonly batches = new Map<Id, Batch>();

  constructor(private readonly filter: ToolFilter) {}

  /** Resolves when the agent has gone. */
  listen(forward: Forward): Promise<void> {
    process.stdout.on("error", () => process.stdin.destroy());
    return readLines(process.stdin, (line) => {
      const value = parseLine(line);
      if (Array.isArray(value) && value.length > 0) this.receiveBatch(value, forward);
      else if (value !== undefined) this.receive(value, forward, line);
      // What cannot be read here could be a call of a hidden tool to a more lenient server.
      else if (line.toString().trim() !== "") this.send(failure(null, ERROR.parse, "Parse error"));
    });
  }

  send(message: Message): void {
    if (!isResponse(message)) return void process.stdout.write(formatLine(message));
    const response = this.listings.delete(String(message.id)) ? this.withoutHiddenTools(message) : message;
    if (!this.settleInBatch(message.id, response)) process.stdout.write(formatLine(response));
  }

  /** Passes on a server's line, unparsed while no response has to be changed. */
  sendLine(line: Buffer): void {
    const messages =
      this.listings.size + this.batches.size > 0 ? [parseLine(line)].flat().filter(isMessage) : [];
    const isAwaited = (message: Message): boolean =>
      isResponse(message) && (this.listings.has(String(message.id)) || this.batches.has(message.id));
    if (messages.some(isAwaited)) for (const message of messages) this.send(message);
    else process.stdout.write(line);
  }

  private receiveBatch(values: readonly Value[], forward: Forward): void {
    const ids = values.flatMap((value) => (isMessage(value) && isRequest(value) ? [value.id] : []));
    const batch = { waiting: new Set(ids), responses: [] };
    for (const id of ids) this.batches.set(id, batch);
    for (const value of values) this.receive(value, forward);
  }

  private receive(message: Value, forward: Forward, line?: Buffer): void {
    if (!isMessage(message)) {
      this.send(failure(null, ERROR.request, "Invalid request"));
    } else if (message.method === "tools/call" && !this.allows(message.params)) {
      const refusal = `Unknown tool: ${JSON.stringify(message.params?.name)}`;
      if (isRequest(message)) this.send(failure(message.id, ERROR.params, refusal));
    } else {
      if (message.method === "tools/list") this.listings.add(String(message.id));
      const cancelled = cancelledBy(message);
      if (cancelled !== undefined) this.settleInBatch(cancelled);
      forward(message, line);
    }
  }

  private allows(tool: Value | undefined): boolean {
    const name = valueAt(tool, ["name"]);
    return typeof name === "string" && allowsTool(this.filter, name);
  }

  private withoutHiddenTools(response: Message): Message {
    const tools = response.result?.tools;
    if (!Array.isArray(tools)) return response;
    return { ...response, result: { ...response.result, tools: tools.filter((tool) => this.allows(tool)) } };
  }

  private settleInBatch(id: Id, response?: Message): boolean {
    const batch = this.batches.get(id);
    if (!batch) return false;
    this.batches.delete(id);
    batch.waiting.delete(id);
    if (response) batch.responses.push(response);
    if (batch.waiting.size === 0 && batch.responses.length > 0)
      process.stdout.write(formatLine(batch.responses));
    return true;
  }
}
