/** No agent splits `"npx -y server"`, though READMEs write it. A path may hold spaces, so it stays whole. */
export function commandWords(command: string): string[] {
  return /^[\w.-]+(?: +[^\s"'\\]+)+$/.test(command) ? command.split(/ +/) : [command];
}
