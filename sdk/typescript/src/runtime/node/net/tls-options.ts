/**
 * The host runs TLS, and always verifies the server against its own roots. An option that asks for
 * less passes, since a connection then fails where it matters. One that asks for more can't be honoured.
 */

import { unsupported } from "../../unsupported.js";

const ADVICE: Record<string, string> = {
  ca: "Name the authorities in the plugin's tcp_ca, or for HTTP in cubby's SSL_CERT_FILE.",
  cert: "There are no client certificates.",
  pfx: "There are no client certificates.",
};

export function checkTlsOptions(caller: string, options: object): void {
  for (const [name, advice] of Object.entries(ADVICE)) {
    if (Reflect.get(options, name)) throw unsupported(`The option ${name} of ${caller}`, advice);
  }
}
