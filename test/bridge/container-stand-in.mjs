// Stands in for `docker`, since tests have no container engine. It isolates nothing: it runs the
// command with only the variables and the home directory that a container would get.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const args = process.argv.slice(2);
const valuesOf = (flag) => args.filter((_, index) => args[index - 1] === flag);

if (args[0] === "images") console.log("image-id");
if (args[0] === "run") {
  const volumes = valuesOf("--volume");
  writeFileSync(join(process.env.HOME, "volumes.json"), JSON.stringify(volumes));
  const home = join(mkdtempSync(join(process.env.TMPDIR, "container-")), "home");
  mkdirSync(home);
  symlinkSync(
    volumes.find((volume) => volume.includes(":/home/node/.gemini")).split(":")[0],
    join(home, ".gemini"),
  );
  const variables = Object.fromEntries(valuesOf("--env").map((pair) => pair.split(/=(.*)/s)));
  const { PATH, TMPDIR, METADATA_SERVER_DETECTION } = process.env;
  const { status } = spawnSync("bash", args.slice(-2), {
    cwd: valuesOf("--workdir")[0],
    env: { ...variables, NODE_OPTIONS: "", HOME: home, PATH, TMPDIR, METADATA_SERVER_DETECTION },
    stdio: "inherit",
  });
  process.exit(status ?? 1);
}
