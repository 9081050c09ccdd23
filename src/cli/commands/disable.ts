import type { Command } from "commander";
import type { Session } from "../session.ts";
import { defineSwitch } from "../switching.ts";

export function define(command: Command, session: Session): void {
  defineSwitch(command.description("turn a server off, and keep its entry"), session, false);
}
