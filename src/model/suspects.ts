import { isObject, type Value } from "./json.ts";
import { labelledPart, suspectedPassword } from "./password-flags.ts";
import {
  commandOf,
  credentialsIn,
  findSecrets,
  flagBefore,
  isSecretName,
  splitAtReferences,
} from "./secrets.ts";

/*
 * What to keep off the screen: every literal secret, and words that may be one. These signs are too weak
 * to refuse a write for. Only single words are hidden on suspicion, so that a command stays reviewable.
 */

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
const PATH = /^(?:[.~]{0,2}[\\/]|[A-Z]:[\\/])/;
const ADDRESS = /^[\w+.:-]{1,40}:\/\/(?:([^/]*)@)?[^/?#]*([^?#]*)(.*)/;
const NAMED_VALUE = /^(-{0,2})([\w.-]{1,80})(?:=|: )(.*)/s;

/** A table whose values are all settings, whatever their names. */
const SETTINGS = /^env(?:ironment)?$|headers$/i;
const NAMES_A_THING = /(?:id|name|model|version|host|user|bucket|project|branch)$/i;

/** Whether a word reads like no name or version. A setting is held to a stricter test than an argument. */
function isOpaque(word: string, isSetting: boolean): boolean {
  if (word.length < 8) return false;
  const isJumbled = (piece: string): boolean =>
    piece.length >= 8 && (piece.match(/\d+|\D+/g)?.length ?? 0) > 3;
  const pieces = word.split(/[^A-Za-z0-9]+/);
  if (UUID.test(word) || pieces.some(isJumbled)) return true;
  const isLikePassword = (piece: string): boolean =>
    (/\d/.test(piece) && /[a-z]/.test(piece) && /[A-Z]/.test(piece) && piece.length >= 6) ||
    /[a-z]{3}\d{4}|\d{15}/i.test(piece);
  return isSetting && (pieces.some(isLikePassword) || (/\w[!#$%^&*+]/.test(word) && /\d/.test(word)));
}

function opaqueWordsIn(text: string, isSetting: boolean): string[] {
  if (text.length < 8 || !/\d/.test(text)) return [];
  return text.split(/[\s"'`]+/).flatMap((word) => {
    if (PATH.test(word)) return [];
    const [address, user = "", path = "", query = ""] = ADDRESS.exec(word) ?? [];
    if (!address) return word.split(/[=,;|<>()[\]]/).filter((part) => isOpaque(part, isSetting));
    return [
      ...path.split("/").filter((part) => isOpaque(part, false)),
      ...`${user}&${query}`.split(/[?&#=:]/).filter((part) => isOpaque(part, true)),
    ];
  });
}

/** `name` is the variable, header or flag that the text belongs to. */
export function findSuspects(text: string, name = "", isSetting = false): string[] {
  const [, dashes, key, value] = NAMED_VALUE.exec(text) ?? [];
  const inValue = (part: string, label: string, isStrict: boolean): string[] => {
    if (!isSecretName(label) && NAMES_A_THING.test(label)) return [];
    const own = labelledPart(part, label);
    const words = splitAtReferences(own).flatMap((literal) => opaqueWordsIn(literal, isStrict));
    return [...(isSecretName(label) ? credentialsIn(own) : []), ...words];
  };
  return [
    ...findSecrets(text, name),
    ...text.split(" ").flatMap((word) => suspectedPassword(word) ?? []),
    ...(key && value ? inValue(value, key, isSetting || !dashes) : []),
    ...(key && !isSetting ? [] : inValue(text, name, isSetting || isSecretName(name))),
  ];
}

/** Every suspect in parsed configuration. */
export function suspectsIn(
  value: Value | undefined,
  name = "",
  isSetting = false,
  command?: Value,
): string[] {
  if (typeof value === "string" || typeof value === "number" || typeof value === "bigint") {
    return findSuspects(String(value), name, isSetting);
  }
  if (Array.isArray(value)) {
    return value.flatMap((item, index) =>
      suspectsIn(item, flagBefore(value, index, command) || name, isSetting),
    );
  }
  if (!isObject(value)) return [];
  const holdsSettings = SETTINGS.test(name) || isSecretName(name);
  return Object.entries(value).flatMap(([key, item]) =>
    suspectsIn(item, key, holdsSettings, commandOf(value)),
  );
}
