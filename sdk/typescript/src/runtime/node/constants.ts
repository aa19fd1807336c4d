/** `node:constants`, with the values of Linux. */

export { default } from "unenv/node/constants";
