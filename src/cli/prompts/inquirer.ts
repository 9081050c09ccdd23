// Load this lazily, not the package: naming the prompts keeps the unused ones out of the bundle.
export { checkbox, confirm, input, password, select } from "@inquirer/prompts";
