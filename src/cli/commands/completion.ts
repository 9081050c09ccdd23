import { Argument, type Command } from "commander";
import { withExamples } from "../options.ts";

export function define(command: Command): void {
  command
    .description("print the completion script for a shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish", "powershell"]))
    .action(async (shell: string) => (await import("@bomb.sh/tab")).script(shell, "mcpctl", "mcpctl"));
  withExamples(
    command,
    "source <(mcpctl completion bash)    # in ~/.bashrc; needs bash-completion",
    "source <(mcpctl completion zsh)     # in ~/.zshrc, after compinit",
    "mcpctl completion fish > ~/.config/fish/completions/mcpctl.fish",
  );
}
