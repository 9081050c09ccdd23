import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";

/**
 * The real agent CLIs, driven in a Sandbox. `options` is `{ env, cwd }`, as for `box.run`.
 *
 * - `trust(box)` records trust in the project, and approval of its servers, in the scratch home.
 * - `list(box, options)` has the agent start its servers. It resolves to `{ [name]: state }`, where the
 *   state is "connected" or the agent's own word, and rejects if the agent refuses its configuration.
 * - `tools(box, options)` resolves to the sorted MCP tool names that the agent offers its model.
 * - `toolName(server, tool)` is a tool's spelling in that list.
 * - `loads(box, options)` resolves to `{ accepted, names, problems }`. It starts and contacts no server,
 *   trusted or not. `accepted` is false if the agent refuses, skips or rejects a file or an entry.
 */
export const REAL_AGENTS = { claude, gemini, codex };
