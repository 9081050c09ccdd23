import type { Command } from "commander";
import type { Session } from "../session.ts";

export interface CommandModule {
  define(command: Command, session: Session): void;
  /** Rewrites the command's arguments into a form that commander reads as they were meant. */
  arrange?(args: readonly string[], command: Command): string[];
}

/** In the order of the help. Each loads only when it is used. */
export const COMMANDS: Readonly<Record<string, () => Promise<CommandModule>>> = {
  add: () => import("./add.ts"),
  list: () => import("./list.ts"),
  get: () => import("./get.ts"),
  remove: () => import("./remove.ts"),

  sync: () => import("./sync.ts"),

  secret: () => import("./secret.ts"),
  login: () => import("./login.ts"),
  logout: () => import("./logout.ts"),

  serve: () => import("./serve.ts"),
};
