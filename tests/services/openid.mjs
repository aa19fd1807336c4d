// An OpenID provider on loopback. It prints its issuer, and ends with its input.
// `openid.py` steers it through POST /control/ACTION.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Provider from "oidc-provider";
import MemoryAdapter from "oidc-provider/lib/adapters/memory_adapter.js";

const DAY = 24 * 60 * 60;
const KEY_KINDS = [["rsa", { modulusLength: 2048 }], ["ec", { namedCurve: "P-256" }], ["ec", { namedCurve: "P-384" }], ["ed25519"]];

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

let keys = newKeys();
let settings, provider, respond;
const requests = [];
const grants = new Map();
const issued = [];
let held;

function newKeys() {
  return KEY_KINDS.map((kind) => ({
    ...generateKeyPairSync(...kind).privateKey.export({ format: "jwk" }),
    kid: randomUUID(),
  }));
}

// A provider's keys and scopes are fixed, so each change makes another on the same storage.
function restart() {
  const groupsOf = (user) => settings.groups[user] ?? [];
  provider = new Provider(issuer, {
    adapter: (model) => new MemoryAdapter(model),
    jwks: { keys },
    cookies: { keys: ["for tests only"] },
    clockTolerance: 0,
    scopes: ["openid", "offline_access", ...settings.scopes],
    claims: { openid: ["sub", "groups"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, groups: groupsOf(sub) }) }),
    extraTokenClaims: (_, token) => ({ groups: groupsOf(token.accountId) }),
    formats: {
      customizers: {
        jwt(_context, _token, jwt) {
          jwt.header = settings.header;
          for (const [name, value] of Object.entries(settings.claims)) jwt.payload[name] = value ?? undefined;
        },
      },
    },
    pkce: { required: () => true },
    expiresWithSession: () => false,
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: settings.rotate_refresh_tokens,
    ttl: {
      AccessToken: settings.lifetime,
      RefreshToken: settings.refresh_lifetime,
      Grant: DAY,
      IdToken: DAY,
      Interaction: DAY,
      Session: DAY,
    },
    features: {
      registration: { enabled: true },
      revocation: { enabled: true },
      introspection: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({
          audience,
          scope: settings.scopes.join(" "),
          accessTokenFormat: "jwt",
          jwt: { sign: { alg: settings.algorithm, key: "for HS256, which no resource server should take" } },
        }),
      },
    },
  });
  provider.on("grant.saved", (grant) => grants.set(grant.jti, grant.accountId));
  for (const kind of ["access", "refresh"]) provider.on(`${kind}_token.saved`, (token) => issued.push(token.jti));
  provider.on("server_error", (_, error) => console.error(error));
  provider.use(async (context, next) => {
    await next();
    if (context.path === "/jwks") context.body = { keys: [...settings.extra_keys, ...context.body.keys] };
    requests.push({ path: context.path, grant_type: context.oidc?.params?.grant_type, status: context.status });
    await held?.promise;
  });
  respond = provider.callback();
}

const actions = {
  configure(changes) {
    settings = { ...settings, ...changes };
    restart();
  },
  rotate_keys({ keep_old }) {
    keys = [...newKeys(), ...(keep_old ? keys : [])];
    restart();
  },
  async revoke({ user }) {
    for (const [id, owner] of grants) {
      if (owner !== user) continue;
      await Promise.all([provider.AccessToken, provider.RefreshToken].map((kind) => kind.revokeByGrantId(id)));
      await provider.Grant.adapter.destroy(id);
    }
  },
  user_of: async ({ token }) => (await provider.AccessToken.find(token))?.accountId,
  issued: () => issued,
  hold_replies({ hold }) {
    held?.resolve();
    held = hold ? Promise.withResolvers() : undefined;
  },
  take_requests: () => requests.splice(0),
};

server.on("request", async (request, response) => {
  const action = actions[request.url.match(/^\/control\/(\w+)$/)?.[1]];
  if (action) response.end(JSON.stringify((await action(await json(request))) ?? null));
  else if (settings.down) response.writeHead(503).end();
  else respond(request, response);
});

console.log(`issuer ${issuer}`);
process.stdin.on("end", () => process.exit()).resume();
