import { createServer } from "node:http";
import { connect } from "node:net";
import { listen } from "../support/servers.ts";

/** A proxy that leads every tunnel to `server`, and records where each was meant to go. */
export async function proxyTo(server) {
  const tunnels = new Set();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    tunnels.add(url);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(server.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  return { tunnels, env: { HTTP_PROXY: (await listen(() => {}, proxy)).origin } };
}
