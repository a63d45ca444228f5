// An MCP server on the TypeScript SDK, behind oidc-provider with its own login and consent pages.
//
// Usage: authserver.mjs SDK_MODULES PROVIDER_MODULES AUTH_PORT MCP_PORT
// It prints a line for each grant. POST /expire and /revoke on the MCP port end the
// access tokens and the grants at the provider.
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [sdkModules, providerModules, authPort, mcpPort] = process.argv.slice(2);
const sdk = (file) => createRequire(`${sdkModules}/`)(`@modelcontextprotocol/sdk/server/${file}.js`);
const { Provider, errors } = createRequire(`${providerModules}/`)("oidc-provider");
const issuer = `http://127.0.0.1:${authPort}`;
const resource = `http://127.0.0.1:${mcpPort}/mcp`;

const provider = new Provider(issuer, {
  scopes: ["openid", "offline_access", "notes"],
  clients: [{ client_id: "robot", client_secret: "robot's secret", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] }],
  rotateRefreshToken: true,
  features: {
    registration: { enabled: true },
    revocation: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, indicator) {
        if (indicator !== resource) throw new errors.InvalidTarget();
        return { scope: "notes", audience: resource };
      },
    },
  },
});
const tokens = [];
const grants = [];
provider.on("access_token.saved", (token) => tokens.push(token));
provider.on("grant.saved", (grant) => grants.push(grant));
provider.on("grant.success", (ctx) => console.log("granted", ctx.oidc.params.grant_type));
provider.on("grant.revoked", () => console.log("revoked"));
for (const failure of ["grant.error", "authorization.error", "registration_create.error", "revocation.error"]) {
  provider.on(failure, (_, error) => console.log(failure, error.error_description, error.error_detail));
}
provider.listen(Number(authPort), "127.0.0.1");

const app = sdk("express").createMcpExpressApp();
const metadata = "/.well-known/oauth-protected-resource/mcp";
app.get(metadata, (_, res) => res.json({ resource, authorization_servers: [issuer], scopes_supported: ["notes"] }));
for (const [path, list] of [["/expire", tokens], ["/revoke", grants]]) {
  app.post(path, async (_, res) => {
    await Promise.all([...tokens, ...list].map((item) => item.destroy()));
    res.end();
  });
}
const verifier = {
  async verifyAccessToken(value) {
    const token = (await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value));
    if (token?.aud !== resource) throw new (sdk("auth/errors").InvalidTokenError)("unknown token");
    return { token: value, clientId: token.accountId ?? token.clientId, scopes: [...token.scopes], expiresAt: token.exp };
  },
};
const guard = sdk("auth/middleware/bearerAuth").requireBearerAuth({ verifier, requiredScopes: ["notes"], resourceMetadataUrl: new URL(metadata, resource).href });
app.post("/mcp", guard, async (req, res) => {
  const server = new (sdk("mcp").McpServer)({ name: "notes", version: "1" });
  server.registerTool("whoami", {}, ({ authInfo }) => ({ content: [{ type: "text", text: authInfo.clientId }] }));
  const transport = new (sdk("streamableHttp").StreamableHTTPServerTransport)({});
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});
createServer(app).listen(Number(mcpPort), "127.0.0.1");
