import {
  formatReference,
  formatTemplate,
  isVariable,
  parseTemplate,
  type Reference,
  render,
  SIGN_OF_REFERENCE,
  type Template,
  template,
  VARIABLE_NAME,
  variable,
} from "../../model/template.ts";

/** How an agent reads and writes the strings of one field. */
export interface TextSyntax {
  parse(text: string): Template;
  format(value: Template): string;
}

function patternOf(form: string): string {
  return form
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace("NAME", `(${VARIABLE_NAME})`)
    .replace("DEFAULT", "([^}]*)");
}

/** A reference that no form fits is written in mcpctl's own spelling, and reading it back shows the loss. */
export function spellReference(forms: readonly string[], reference: Reference): string {
  if (!isVariable(reference)) return formatReference(reference);
  const { variable: name, fallback } = reference;
  const form = forms.find((candidate) => candidate.includes("DEFAULT") === (fallback !== undefined));
  if (!form) return formatReference(reference);
  return form.replace(/NAME|DEFAULT/g, (slot) => (slot === "NAME" ? name : (fallback ?? "")));
}

function referenceIn(match: RegExpExecArray): Reference {
  // Each form has groups of its own, and only those of the form that matched are set.
  const [name = "", fallback] = match.slice(1).filter((group) => group !== undefined);
  return variable(name, fallback);
}

/** For a field in which the agent expands these forms. */
export function textSyntax(forms: readonly string[]): TextSyntax {
  const unseen = forms.find((form) => !SIGN_OF_REFERENCE.test(form));
  if (unseen) throw new Error(`Add the sign of ${unseen} to SIGN_OF_REFERENCE.`);
  const pattern = new RegExp(forms.map(patternOf).join("|"), "g");
  return {
    parse: (text) => parseTemplate(text, pattern, referenceIn),
    format: (value) => render(value, (reference) => spellReference(forms, reference)),
  };
}

/** For a field in which it expands nothing. */
export const PLAIN_TEXT: TextSyntax = {
  parse: (text) => template(text),
  format: formatTemplate,
};
