import { Visitor } from "rolldown/utils";

/** It changes nothing about the object, but the literal no longer starts with a spread. */
const USUAL_PROTOTYPE = "__proto__: Object.prototype, ";

/** The offsets of the spreads that open an object literal with more in it, the last one first. */
function openingSpreads(program) {
  const offsets = [];
  const visitor = new Visitor({
    ObjectExpression({ properties: [first, second] }) {
      if (second && first.type === "SpreadElement") offsets.push(first.start);
    },
  });
  visitor.visit(program);
  return offsets.sort((a, b) => b - a);
}

/**
 * The V8 of Node 20 gives each `{ ...entry, state }` a hidden class of its own, and code that reads many such
 * objects is slow. Objects whose literal starts in another way share theirs. Libraries stay as they are.
 */
export const sharedShapes = {
  name: "shared-shapes",
  transform: {
    filter: { id: /\.ts$/ },
    handler(source) {
      let code = source;
      for (const at of openingSpreads(this.parse(source, { lang: "ts" })))
        code = code.slice(0, at) + USUAL_PROTOTYPE + code.slice(at);
      return code;
    },
  },
};
