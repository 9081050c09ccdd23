// Stands in for the MCP SDK's platform module, whose validator is 150 KB of ajv. The SDK uses it for the
// output of `callTool` and for elicitation, and mcpctl does neither.
export { default as process } from "node:process";
export const CORS_IS_POSSIBLE = false;

export class DefaultJsonSchemaValidator {
  getValidator() {
    return () => {
      throw new Error("this build has no JSON Schema validator");
    };
  }
}

/** Stands for an object that is built when it is first looked at. */
export function onFirstUse(build) {
  let built;
  const forward =
    (operation) =>
    (_target, ...args) => {
      built ??= build();
      return operation(built, ...args);
    };
  return new Proxy(
    {},
    {
      get: forward((object, key) => object[key]),
      set: forward((object, key, value) => Reflect.set(object, key, value)),
      has: forward(Reflect.has),
      getPrototypeOf: forward(Reflect.getPrototypeOf),
    },
  );
}
