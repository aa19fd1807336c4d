/** `node:url`. */

import url from "unenv/node/url";

export default { ...url, URL, URLSearchParams } as object;
