/** What an agent must pass on for Gemini CLI to sign in and reach its API as it does in a terminal. */
export const FORWARDED_VARIABLES: readonly string[] = [
  // Sign-in
  "GEMINI_API_KEY",
  "GEMINI_API_KEY_AUTH_MECHANISM",
  "GEMINI_CLI_USE_COMPUTE_ADC",
  "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE",
  "GOOGLE_API_KEY",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "GOOGLE_CLOUD_ACCESS_TOKEN",
  "GOOGLE_CLOUD_LOCATION",
  "GOOGLE_CLOUD_PROJECT",
  "GOOGLE_CLOUD_PROJECT_ID",
  "GOOGLE_CLOUD_QUOTA_PROJECT",
  "GOOGLE_GENAI_USE_GCA",
  "GOOGLE_GENAI_USE_VERTEXAI",
  "CLOUDSDK_CONFIG",
  "METADATA_SERVER_DETECTION",
  // Endpoints
  "CODE_ASSIST_ENDPOINT",
  "GEMINI_CLI_CUSTOM_HEADERS",
  "GOOGLE_GEMINI_BASE_URL",
  "GOOGLE_GENAI_API_VERSION",
  "GOOGLE_VERTEX_BASE_URL",
  // Proxies and certificates
  "ALL_PROXY",
  "HTTPS_PROXY",
  "HTTP_PROXY",
  "NO_PROXY",
  "all_proxy",
  "https_proxy",
  "http_proxy",
  "no_proxy",
  "NODE_EXTRA_CA_CERTS",
  "NODE_USE_SYSTEM_CA",
  "SSL_CERT_FILE",
  // Sandbox
  "GEMINI_SANDBOX",
  "GEMINI_SANDBOX_IMAGE",
  // Locations
  "GEMINI_CLI_HOME",
  "GEMINI_MCP_HOME",
];

export const DEFAULT_TOTAL_TIMEOUT_SECONDS = 600;

/** Longer than the bridge's own limit, so that its explanation arrives before the agent gives up. */
export const BRIDGE_TOOL_TIMEOUT_MS = (DEFAULT_TOTAL_TIMEOUT_SECONDS + 60) * 1000;
