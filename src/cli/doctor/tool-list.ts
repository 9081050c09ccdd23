import { originOf } from "../../agents/add-ons.ts";
import { count, listOf } from "../../model/words.ts";
import type { Catalogue, ToolList } from "../../operations/tools.ts";
import { alignColumns } from "../output/columns.ts";
import { originJson } from "../output/entries.ts";
import { type Line, styled } from "../output/line.ts";
import { unselectedJson } from "../output/unselected.ts";
import type { Session } from "../session.ts";
import { schemaLines } from "./tool-schemas.ts";

function tokensIn({ tools }: ToolList, agent?: string): number {
  return tools.reduce(
    (sum, { tokens, hiddenIn }) => (hiddenIn.includes(agent ?? "") ? sum : sum + tokens),
    0,
  );
}

function firstLine(description = ""): string {
  return description.trim().split("\n")[0] ?? "";
}

export function toolListJson(name: string, list: ToolList): object {
  return {
    name,
    origins: list.addOns.length > 0 ? list.addOns.map(originJson) : undefined,
    tools: list.tools,
    problems: list.problems,
    unselected: unselectedJson(list.unselected),
    prompts: list.prompts.items,
    resources: list.resources.items,
    tokens: {
      total: tokensIn(list),
      ...Object.fromEntries(list.agents.map((id) => [id, tokensIn(list, id)])),
    },
  };
}

async function listingLines({ terminal }: Session, title: string, listing: Catalogue): Promise<Line[]> {
  if (listing.items.length === 0 && !listing.incomplete) return [];
  const rows = listing.items.map(
    ({ name, description }): Line => [name, styled("dim", firstLine(description))],
  );
  return [
    [],
    ...(await alignColumns([[styled("dim", title)], ...rows], terminal.columns, [1, 0])),
    ...(listing.incomplete ? [[styled("yellow", `The list stops early: ${listing.incomplete}`)]] : []),
  ];
}

function problemLines({ terminal }: Session, { problems }: ToolList): Line[] {
  if (problems.length === 0) return [];
  return [
    ...problems.flatMap(({ agent, message }) => terminal.prose([styled("yellow", `${agent}: `), message])),
    ["`mcpctl doctor` tells what to do."],
  ];
}

export async function toolListLines(session: Session, list: ToolList, withSchemas = false): Promise<Line[]> {
  const { tools, agents } = list;
  const filtering = agents.filter((id) => tools.some(({ hiddenIn }) => hiddenIn.includes(id)));
  const isFilteredOnly = tools.every(({ hiddenIn, filteredIn }) => hiddenIn.length === filteredIn.length);
  const whereTitle = isFilteredOnly ? "HIDDEN IN" : "MISSING IN";
  const titles = ["TOOL", "TOKENS", ...(filtering.length > 0 ? [whereTitle] : []), "DESCRIPTION"];
  const rows = tools.map(({ name, tokens, hiddenIn, description }): Line => {
    const isEverywhere = hiddenIn.length === agents.length && list.unselected.length === 0;
    const where = hiddenIn.length > 1 && isEverywhere ? "all" : hiddenIn.join(",");
    return [
      hiddenIn.length === agents.length ? styled("dim", name) : styled("bold", name),
      String(tokens).padStart(6),
      ...(filtering.length > 0 ? [styled("yellow", where)] : []),
      styled("dim", firstLine(description)),
    ];
  });
  const costs = filtering.map((id) => tokensIn(list, id));
  const isUniform = isFilteredOnly && filtering.length === agents.length && new Set(costs).size === 1;
  const filtered = isUniform
    ? `${costs[0]}`
    : listOf(filtering.map((id, index) => `${costs[index]} in ${id}`));
  const remainder = filtered && `; ${filtered}${isFilteredOnly ? " after filters" : ""}`;
  const heading = titles.map((title) => styled("dim", title));
  const table = rows.length > 0 ? [heading, ...rows] : [];
  return [
    ...(withSchemas
      ? schemaLines(session.terminal, tools)
      : await alignColumns(table, session.terminal.columns, [titles.length - 1])),
    [`${count(tools.length, "tool")}, about ${tokensIn(list)} tokens${remainder}.`],
    ...(list.addOns.length > 0 ? [[`It comes from ${listOf(list.addOns.map(originOf))}.`]] : []),
    ...problemLines(session, list),
    ...(await listingLines(session, "PROMPT", list.prompts)),
    ...(await listingLines(session, "RESOURCE", list.resources)),
  ];
}
