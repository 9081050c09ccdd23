import type { McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";

const PROMPTS = [
  {
    name: "review",
    title: "Review with Gemini",
    subject: "The files, directories or change to review",
    task: "review the following for bugs, security faults and needless complexity, most serious first",
    afterwards: "Check each finding against the code before you pass it on.",
  },
  {
    name: "explain",
    title: "Explain with Gemini",
    subject: "The code or concept to explain",
    task: "explain the following: what it is for, how it works and what is easy to get wrong",
    afterwards: "Pass the explanation on, and correct it where you know better.",
  },
  {
    name: "second_opinion",
    title: "Get Gemini's second opinion",
    subject: "The plan, diagnosis or decision to challenge",
    task: "judge the following, and to give the strongest case against it and a better option if there is one",
    afterwards: "Then say where you agree and where you do not.",
  },
];

export function registerPrompts(server: McpServer): void {
  for (const { name, title, subject, task, afterwards } of PROMPTS) {
    const argsSchema = z.object({ subject: z.string().describe(subject) });
    server.registerPrompt(name, { title, description: `${title}.`, argsSchema }, (args) => {
      const text = `Use gemini_chat to ask Gemini to ${task}. It cannot see our conversation, so give it the context, and attach files as @path. ${afterwards}\n\n${args.subject}`;
      return { messages: [{ role: "user", content: { type: "text", text } }] };
    });
  }
}
