// It falls back on the global Buffer for escapes that are not UTF-8.
import "../buffer.js";

export { default } from "unenv/node/querystring";
