/** How a file in UTF-16 is saved. */
export interface Utf16 {
  readonly isBigEndian: boolean;
  readonly hasMark: boolean;
}

/** PowerShell 5 saves UTF-16 with a mark. Without one, the zero byte of an ASCII character gives it away. */
function encodingOf([first, second]: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return undefined;
}

export function isUtf16(bytes: Uint8Array): boolean {
  return encodingOf(bytes) !== undefined;
}

/** The text without its mark. Undefined for any other encoding, and for damaged UTF-16. */
export function fromUtf16(bytes: Uint8Array): string | undefined {
  const encoding = encodingOf(bytes);
  try {
    return encoding && new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

export function kindOfUtf16(bytes: Uint8Array): Utf16 {
  return { isBigEndian: encodingOf(bytes) === "utf-16be", hasMark: bytes[0] !== 0 && bytes[1] !== 0 };
}

/** A file's bytes: in this kind of UTF-16, or else in UTF-8. */
export function bytesOf(text: string, utf16?: Utf16): Buffer {
  if (!utf16) return Buffer.from(text);
  const bytes = Buffer.from(text.replace(/^\uFEFF?/, utf16.hasMark ? "\uFEFF" : ""), "utf16le");
  return utf16.isBigEndian ? bytes.swap16() : bytes;
}
