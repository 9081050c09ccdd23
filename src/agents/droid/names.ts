/** Droid knows a server by this name, in its own list as in the names of tools. */
export function loadedName(name: string): string {
  return name.replace(/\W+/g, "-").replace(/^-|-$/g, "") || "invalid-server-name";
}
