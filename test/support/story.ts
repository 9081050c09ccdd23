import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { split } from "shlex";
import { expect, onTestFinished, test } from "vitest";
import { fixture, MCPCTL, REPOSITORY, Sandbox } from "./sandbox.ts";

const BARE_MACHINE = join(import.meta.dirname, "bare-machine.cjs");

/** Fingerprints start at random in each run. Numbering them keeps equal values equal and others apart. */
function withNumberedMasks(screen) {
  const masks = [...new Set(screen.match(/\*{4}[0-9a-f]{4}/g))];
  return screen.replace(
    /\*{4}[0-9a-f]{4}/g,
    (mask) => `****${`${masks.indexOf(mask) + 1}`.padStart(4, "0")}`,
  );
}

function withoutTimes(screen) {
  return screen
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "<time>")
    .replace(/\d{4}-\d\d-\d\d \d\d:\d\d/g, "YYYY-MM-DD hh:mm");
}

/** Every line of `text` behind `prefix`. A missing final line break shows, as in a diff. */
function quoted(text, prefix = "") {
  if (text === "") return "";
  const whole = text.endsWith("\n") ? text : `${text}\n\\ No newline at end\n`;
  return whole.replace(/.*\n/g, (line) => prefix + line);
}

/** A path that is longer than a line wraps alike wherever the temporary directory is. */
class LongSandbox extends Sandbox {
  // The last dash keeps the random ending from making one long word, which could be masked as a key.
  static prefix = `${"mcpctl-".padEnd(79, "x")}-`;
}

/** Runs commands in a sandbox, and keeps what a user would have seen. */
class Story {
  box = new LongSandbox();
  parts = [];

  constructor() {
    onTestFinished(() => this.box.remove());
    Object.assign(this.box.env, {
      // All three agents count as installed, and no program of this machine does.
      PATH: [this.box.bin, fixture("placeholder-agents")].join(delimiter),
      MCPCTL_HOME: this.box.path("~/.mcpctl"),
      SANDBOX_ROOT: this.box.root,
    });
  }

  /** A heading for the reader. */
  say(text) {
    this.parts.push(`# ${text}\n`);
  }

  /** Runs `mcpctl <line>`. The line is split as a shell would split it. */
  async run(line, options = {}) {
    const args = ["--require", BARE_MACHINE, MCPCTL, ...split(line)];
    const { code, stdout, stderr } = await this.box.run(process.execPath, args, options);
    const prompt = `${options.cwd ?? ""}$ mcpctl ${line}\n`;
    const screen = `${quoted(stdout)}${quoted(stderr, "[stderr] ")}[exit ${code}]\n`;
    this.parts.push(prompt + withNumberedMasks(withoutTimes(screen)));
  }

  /** Shows files as they are now. */
  show(...paths) {
    for (const path of paths) this.parts.push(`$ cat ${path}\n${quoted(this.box.read(path))}`);
  }

  /** Writes a file without mcpctl, and shows it. */
  write(path, content) {
    this.box.write(path, content);
    // mcpctl remarks on a file that others can read, so the umask must not decide that.
    chmodSync(this.box.path(path), 0o644);
    this.parts.push(`$ cat > ${path}\n${quoted(this.box.read(path))}`);
  }

  /** Edits a file without mcpctl. */
  replace(path, before, after) {
    expect(this.box.read(path)).toContain(before);
    this.box.write(
      path,
      this.box.read(path).replace(before, () => after),
    );
    this.parts.push(`(in ${path}, ${JSON.stringify(before)} becomes ${JSON.stringify(after)})\n`);
  }

  get text() {
    return this.parts
      .join("\n")
      .replaceAll(this.box.root, "<sandbox>")
      .replaceAll(process.execPath, "<node>")
      .replaceAll(MCPCTL, "<mcpctl>");
  }
}

/** A test that compares everything that `tell` made mcpctl print with `test/screens/<name>.txt`. */
export function story(name, tell) {
  test(name, async () => {
    const told = new Story();
    await tell(told);
    await expect(told.text).toMatchFileSnapshot(join(REPOSITORY, "test/screens", `${name}.txt`));
  });
}
