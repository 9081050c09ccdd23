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
