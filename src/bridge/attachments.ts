import { existsSync, statSync } from "node:fs";
import { extname, resolve } from "node:path";
import { UserError } from "../model/errors.ts";
import type { Attachment } from "./backend.ts";
import { type Project, type ProjectFile, REFUSALS, textOf } from "./project.ts";

const MAX_ATTACHED_BYTES = 10 * 1024 * 1024;
const MAX_SPELLINGS = 5;

/** `@path`, `@path\ with\ spaces` or `@"path with spaces"`, but not the middle of an address. */
const MENTION = /(?<=^|[\s([{"'`,])@(?:"([^"\n]{1,1000})"|((?:\\ |[^\s@]|(?<=\/)@){1,1000}))/g;
const CLOSING_MARK = /(?:[.,;:!?)\]}"'`]|'s|:\d+(?:-\d+)?)$/;
const LOOKS_LIKE_A_FILE = /\.\w+$/;

const MEDIA_TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".webp", "image/webp"],
  [".pdf", "application/pdf"],
]);

/** What was written, then the same without each closing mark in turn. */
function spellingsOf(mention: string): string[] {
  const shorter = mention.replace(CLOSING_MARK, "");
  return shorter === mention || shorter === "" ? [mention] : [mention, ...spellingsOf(shorter)];
}

function mentionsIn(message: string): Set<string> {
  const matches = [...message.matchAll(MENTION)];
  return new Set(matches.map(([, quoted, bare = ""]) => quoted ?? bare.replaceAll("\\ ", " ")));
}

function asText(file: ProjectFile): Attachment | undefined {
  const text = textOf(file);
  return text === undefined ? undefined : { name: file.name, text };
}

function asMedia({ name, bytes }: ProjectFile): Attachment | undefined {
  const mimeType = MEDIA_TYPES.get(extname(name).toLowerCase());
  return mimeType ? { name, mimeType, bytes } : undefined;
}

/**
 * The files that a message names, looked for from `cwd` and then from the project root. A mention
 * that names nothing, such as a decorator, is only text.
 */
export async function attachMentioned(
  message: string,
  project: Project | undefined,
  cwd: string,
): Promise<{ attachments: Attachment[]; notes: string[] }> {
  const attached = new Map<string, Attachment>();
  const notes: string[] = [];
  let size = 0;
  const attach = (attachment: Attachment) => {
    if (attached.has(attachment.name)) return;
    attached.set(attachment.name, attachment);
    size += "text" in attachment ? attachment.text.length : attachment.bytes.length;
    if (size > MAX_ATTACHED_BYTES) {
      throw new UserError("the attached files exceed 10 MB", "Name fewer files, or smaller directories.");
    }
  };

  /** Resolves to the reason, if nothing could be attached. */
  async function attachPath(from: Project, path: string): Promise<string | undefined> {
    if (statSync(path).isDirectory()) {
      let isEmpty = true;
      for await (const file of from.filesIn(path)) {
        const attachment = asText(file);
        if (attachment) attach(attachment);
        isEmpty &&= !attachment;
      }
      return isEmpty ? "holds no text file that Gemini may read" : undefined;
    }
    const file = await from.read(path);
    if (typeof file === "string") return REFUSALS[file];
    const attachment = asMedia(file) ?? asText(file);
    if (attachment) attach(attachment);
    return attachment ? undefined : "is neither text, an image nor a PDF";
  }

  for (const mention of mentionsIn(message)) {
    const spellings = spellingsOf(mention);
    const name = spellings.at(-1) ?? mention;
    const path = spellings
      .slice(-MAX_SPELLINGS)
      // A bare slash is no path, and looking at a Windows network path would contact its host.
      .filter((spelling) => !/^[\\/]{2}|^[\\/]$/.test(spelling))
      .flatMap((spelling) => [resolve(cwd, spelling), resolve(project?.root ?? cwd, spelling)])
      .find(existsSync);
    if (!path && !LOOKS_LIKE_A_FILE.test(name)) continue;
    if (!project) {
      notes.push(`@${name} was not attached: file access is off.`);
      continue;
    }
    const refusal = path ? await attachPath(project, path) : REFUSALS.absent;
    if (refusal) notes.push(`@${name} was not attached: it ${refusal}.`);
  }
  return { attachments: [...attached.values()], notes };
}
