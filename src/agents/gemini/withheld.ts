import type { Environment } from "../../model/host.ts";
import { stringsAt } from "../../model/json.ts";
import { keeping } from "../environment.ts";
import type { ReadFile } from "../files.ts";

/** Its own variables, and those that the MCP SDK's client adds whatever Gemini has left out. */
const UNCHECKED = /^(?:GEMINI_CLI_.*|HOME|LOGNAME|PATH|SHELL|TERM|USER)$/i;
const BASICS = /^(?:LANG|TMPDIR|COLORTERM|SYSTEM(?:ROOT|DRIVE)|COMSPEC|PATHEXT|WINDIR|TE?MP|USERPROFILE)$/i;
const OF_WORKFLOWS =
  /^(?:ADDITIONAL_CONTEXT|AVAILABLE_LABELS|(?:BRANCH|EVENT)_NAME|DESCRIPTION|GITHUB_ENV|IS_PULL_REQUEST|ISSUES_TO_TRIAGE|ISSUE_(?:BODY|NUMBER|TITLE)|PULL_REQUEST_NUMBER|REPOSITORY|TITLE|TRIGGERING_ACTOR)$/i;
const REDACTED_NAMES =
  /TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|^(?:(?:AZURE_)?CLIENT_ID|DB_URI|CONNECTION_STRING|AWS_DEFAULT_REGION|AZURE_TENANT_ID|SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID|DATABASE_URL|GOOGLE_CLOUD_(?:PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID)$/i;
/** Gemini's idea of a credential. With mcpctl's wider one, a probe would lack a registry that the server gets. */
const REDACTED_VALUES = [
  /-----BEGIN (?:(?:RSA|OPENSSH|EC|PGP) PRIVATE KEY|CERTIFICATE)-----/i,
  /(?:https?|ftp|smtp):\/\/[^:\s]{1,1024}:[^@\s]{1,1024}@/i,
  /(?:gh[pousr]|github_pat)_\w{36}|AIzaSy[\w\\-]{33}|AKIA[A-Z0-9]{16}/i,
  /[sr]k_(?:live|test)_[A-Z0-9]{24}|xox[abpr]-[A-Z0-9-]/i,
  /eyJ[\w-]{0,10240}\.[\w-]{0,10240}\./i,
];

/** The variables that Gemini passes to a server unasked. The first test that applies decides, as in Gemini. */
export function passedOn(variables: Environment, settings: readonly ReadFile[]): Environment {
  const listed = (key: string): string[] =>
    settings
      .flatMap(({ data }) => stringsAt(data, ["security", "environmentVariableRedaction", key]))
      .map((name) => name.toUpperCase());
  const [allowed, blocked] = [listed("allowed"), listed("blocked")];
  const isInWorkflow = !!variables.GITHUB_SHA || variables.SURFACE === "Github";
  return keeping(variables, (name, value) => {
    if (UNCHECKED.test(name)) return true;
    if (REDACTED_VALUES.some((pattern) => pattern.test(value))) return false;
    if (/^GIT_CONFIG_/i.test(name) || allowed.includes(name.toUpperCase())) return true;
    if (blocked.includes(name.toUpperCase())) return false;
    return BASICS.test(name) || OF_WORKFLOWS.test(name) || (!isInWorkflow && !REDACTED_NAMES.test(name));
  });
}
