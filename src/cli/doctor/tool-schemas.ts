import { describeShape, type Parameter, parametersOf } from "../../model/parameters.ts";
import type { ListedTool } from "../../operations/tools.ts";
import { type Line, styled } from "../output/line.ts";
import type { Terminal } from "../output/terminal.ts";

const oneLine = (text = ""): string => text.replace(/\s+/g, " ").trim();

/** A description's lists and paragraphs keep their lines, without the indentation of the server's source. */
const descriptionLines = (text = ""): string[] => text.split("\n").map(oneLine).filter(Boolean);

function parameterLine(parameter: Parameter): Line {
  const { name, isRequired, fallback, description } = parameter;
  const remarks = [
    describeShape(parameter),
    ...(isRequired ? ["required"] : []),
    ...(fallback === undefined ? [] : [`default ${JSON.stringify(fallback)}`]),
  ];
  return ["  ", styled("cyan", name), ` (${remarks.join(", ")})  `, styled("dim", oneLine(description))];
}

/** Each tool with its description, and a line for each parameter. */
export function schemaLines(terminal: Terminal, tools: readonly ListedTool[]): Line[] {
  return tools.flatMap(({ name, tokens, hiddenIn, filteredIn, description, inputSchema }): Line[] => [
    ...terminal.prose([
      styled("bold", name),
      `  ${tokens} tokens`,
      styled(
        "yellow",
        hiddenIn.length > 0
          ? `, ${hiddenIn.length === filteredIn.length ? "hidden" : "missing"} in ${hiddenIn.join(", ")}`
          : "",
      ),
    ]),
    ...descriptionLines(description).flatMap((line) => terminal.prose(["  ", line])),
    ...parametersOf(inputSchema).flatMap((one) => terminal.prose(parameterLine(one), "stdout", 6)),
    [],
  ]);
}
