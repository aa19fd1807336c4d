/** Uses what a plugin lacks. Each case throws an error that holds the case's name. */

import { exec, spawn } from "node:child_process";
import crypto from "node:crypto";
import dgram from "node:dgram";
import dns from "node:dns/promises";
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";
import { promisify } from "node:util";
import vm from "node:vm";
import { Worker } from "node:worker_threads";
import zlib from "node:zlib";

import type { Cases } from "./cases.ts";

export const refusals: Cases = {
  "child_process.spawn": () => spawn("true"),
  "child_process.exec": () => promisify(exec)("true"),
  "worker_threads.Worker": () => new (class extends Worker {})(""),
  "vm.runInNewContext": () => vm.runInNewContext("1"),
  "dgram.createSocket": () => dgram.createSocket("udp4"),
  "http.createServer": () => http.createServer(),
  "net.createServer": () => net.createServer(),
  "http2.connect": ({ server }) => http2.connect(server),
  "dns.promises.resolveSrv": () => dns.resolveSrv("localhost"),
  "Unix socket": ({ folder }) => net.connect(`${folder}/socket`),
  "option ca of tls.connect": ({ secureEcho, keys }) => tls.connect(secureEcho, { ca: keys.certificate }),
  "option cert of https.request": ({ secureEcho, keys }) =>
    https.get({ port: secureEcho, cert: keys.certificate }),
  "fs.watch": ({ folder }) => fs.watch(folder),
  "fs/promises.chmod": ({ folder }) => fs.promises.chmod(folder, 0o700),
  "zlib.brotliCompressSync": () => zlib.brotliCompressSync(""),
  "cipher des-ede3": () => crypto.createCipheriv("des-ede3", "", ""),
  "key of type rsa": () => crypto.generateKeyPairSync("rsa", { modulusLength: 2048 }),
};
