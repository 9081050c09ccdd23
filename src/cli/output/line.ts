export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Colour is kept apart from text until the end, so that text can be cleaned of every escape. */
export type Span = string | { readonly style: Style; readonly text: string };
export type Line = readonly Span[];

/** What a line says, without its styles. */
export function unstyled(line: Line): string {
  return line.map((span) => (typeof span === "string" ? span : span.text)).join("");
}

export function styled(style: Style, text: string): Span {
  return { style, text };
}
