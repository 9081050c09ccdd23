import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";

const isInstalled = (program) => !spawnSync(program, ["--version"], { env: { PATH: "/usr/bin:/bin" } }).error;

/** For `skipIf`. In CI a missing program fails the tests instead. */
export const lacksKeychain =
  !process.env.CI && !["dbus-run-session", "dbus-send", "gnome-keyring-daemon"].every(isInstalled);

const SESSION = `
  printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
  daemon=$!
  until dbus-send --session --print-reply --dest=org.freedesktop.DBus / \
    org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets >/dev/null; do
    kill -0 $daemon || exit 1
    sleep 0.05
  done
  echo "$DBUS_SESSION_BUS_ADDRESS"
  read _
  kill $daemon
  wait
`;

/**
 * A desktop session with an unlocked gnome-keyring, whose files are in the sandbox's home.
 * Pass `env` to a program that runs in it. A second session finds what the first one stored.
 */
export async function desktopSession(box) {
  const session = spawn("dbus-run-session", ["--", "sh", "-c", SESSION], {
    env: { ...box.env, XDG_RUNTIME_DIR: mkdtempSync(join(box.root, "run-")) },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const ended = once(session, "exit");
  const end = async () => {
    session.stdin.destroy();
    await ended;
  };
  onTestFinished(end);
  const [address] = await Promise.race([
    once(createInterface({ input: session.stdout }), "line"),
    ended.then(([code]) => Promise.reject(new Error(`The keychain's session ended with ${code}`))),
  ]);
  const env = { DBUS_SESSION_BUS_ADDRESS: address };
  const lock = () =>
    box.run(
      "dbus-send",
      [
        ...["--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"],
        ...["org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login"],
      ],
      { env },
    );
  return { env, end, lock };
}
