import { AGENTS } from "../../agents/index.ts";
import { type Profile, titlesOf } from "../../agents/profile.ts";
import type { Finding } from "../../doctor/finding.ts";
import { groupBy } from "../../model/groups.ts";

const IRREGULAR = new Map([
  ["has", "have"],
  ["does", "do"],
  ["is", "are"],
]);

/** Any other word after "and" may be a noun. */
const SECOND_VERB = /(?<=, and )(?:does|leaves|passes|puts)\b/;

/** An effect that starts with an agent, and whose verbs are known, can be said of several agents. */
function parse(effect: string): { agent?: Profile; predicate: string } {
  const named = AGENTS.filter(({ title }) => effect.startsWith(`${title} `));
  const [agent] = named.sort((a, b) => b.title.length - a.title.length);
  const isSimple = agent && !/\band \w+s\b|\. /.test(effect.replace(SECOND_VERB, ""));
  return isSimple ? { agent, predicate: effect.slice(agent.title.length + 1) } : { predicate: effect };
}

function pluralVerb(verb: string): string {
  return IRREGULAR.get(verb) ?? verb.replace(/(?<=ss|sh|ch)es$|s$/, "");
}

function plural(predicate: string): string {
  return predicate
    .replace(/^\w+/, pluralVerb)
    .replace(SECOND_VERB, pluralVerb)
    .replace("of its own", "of their own");
}

/** What the agents do about one fault. Those that do the same share a sentence. */
export function effectsOf(findings: readonly Finding[]): string[] {
  const effects = [...new Set(findings.flatMap(({ effect }) => effect || []))];
  return groupBy(effects, (effect) => parse(effect).predicate).map((alike) => {
    const agents = alike.flatMap((effect) => parse(effect).agent ?? []);
    return agents.length > 1 ? `${titlesOf(agents)} ${plural(parse(alike[0]).predicate)}` : alike[0];
  });
}
