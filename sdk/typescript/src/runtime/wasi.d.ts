// The imports of wit/guest.wit. A function that returns a `result` throws its `err` as `payload`.

declare module "cubby:plugin/context@0.1.0" {
  const context: import("../wit.js").Context;
  export default context;
}

declare module "cubby:plugin/state@0.1.0" {
  const state: import("../wit.js").State;
  export default state;
}

declare module "wasi:io/poll@0.2.12" {
  export type Pollable = Disposable;
  export function poll(pollables: Pollable[]): ArrayLike<number>;
}

declare module "wasi:io/streams@0.2.12" {
  export type IoError = Disposable & { toDebugString(): string };
  export type StreamError = { tag: "closed" } | { tag: "last-operation-failed"; val: IoError };
  export interface InputStream extends Disposable {
    read(length: bigint): Uint8Array;
    subscribe(): Disposable;
  }
  export interface OutputStream extends Disposable {
    checkWrite(): bigint;
    write(bytes: Uint8Array): void;
    blockingFlush(): void;
    subscribe(): Disposable;
  }
}

declare module "wasi:cli/environment@0.2.12" {
  export function getEnvironment(): [string, string][];
  export function getArguments(): string[];
  export function initialCwd(): string | null;
}

declare module "wasi:cli/exit@0.2.12" {
  export function exit(status: { tag: "ok" | "err" }): never;
}

declare module "wasi:cli/stdin@0.2.12" {
  export function getStdin(): import("wasi:io/streams@0.2.12").InputStream;
}

declare module "wasi:cli/stdout@0.2.12" {
  export function getStdout(): import("wasi:io/streams@0.2.12").OutputStream;
}

declare module "wasi:cli/stderr@0.2.12" {
  export function getStderr(): import("wasi:io/streams@0.2.12").OutputStream;
}

declare module "wasi:clocks/monotonic-clock@0.2.12" {
  export function now(): bigint;
  export function subscribeDuration(nanoseconds: bigint): Disposable;
}

declare module "wasi:random/random@0.2.12" {
  export function getRandomBytes(length: bigint): Uint8Array;
}

declare module "wasi:filesystem/types@0.2.12" {
  export function filesystemErrorCode(error: Disposable): string | null;
}

declare module "wasi:filesystem/preopens@0.2.12" {
  type Flags = Record<string, boolean>;
  export type Timestamp = { seconds: bigint; nanoseconds: number } | null;
  export type NewTimestamp = { tag: "timestamp"; val: Timestamp };
  export interface Stat {
    type: string;
    size: bigint;
    linkCount: bigint;
    dataAccessTimestamp: Timestamp;
    dataModificationTimestamp: Timestamp;
    statusChangeTimestamp: Timestamp;
  }
  export interface Descriptor extends Disposable {
    read(length: bigint, offset: bigint): [Uint8Array, boolean];
    write(bytes: Uint8Array, offset: bigint): bigint;
    appendViaStream(): import("wasi:io/streams@0.2.12").OutputStream;
    sync(): void;
    stat(): Stat;
    setSize(size: bigint): void;
    metadataHashAt(pathFlags: Flags, path: string): { lower: bigint; upper: bigint };
    setTimesAt(pathFlags: Flags, path: string, accessed: NewTimestamp, modified: NewTimestamp): void;
    linkAt(pathFlags: Flags, from: string, base: Descriptor, to: string): void;
    symlinkAt(target: string, path: string): void;
    readlinkAt(path: string): string;
    readDirectory(): Disposable & { readDirectoryEntry(): { type: string; name: string } | null };
    createDirectoryAt(path: string): void;
    statAt(pathFlags: Flags, path: string): Stat;
    openAt(pathFlags: Flags, path: string, openFlags: Flags, flags: Flags): Descriptor;
    removeDirectoryAt(path: string): void;
    renameAt(from: string, base: Descriptor, to: string): void;
    unlinkFileAt(path: string): void;
  }
  export function getDirectories(): [Descriptor, string][];
}

declare module "wasi:http/types@0.2.12" {
  import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";

  type Result<T, E> = { tag: "ok"; val: T } | { tag: "err"; val: E };
  export interface ErrorCode {
    tag: string;
    val?: unknown;
  }
  export class Fields {
    append(name: string, value: Uint8Array): void;
    entries(): [string, Uint8Array][];
    [Symbol.dispose](): void;
  }
  export class OutgoingRequest {
    constructor(headers: Fields);
    body(): OutgoingBody;
    setMethod(method: { tag: "other"; val: string }): void;
    setScheme(scheme: { tag: "HTTP" | "HTTPS" }): void;
    setAuthority(authority: string): void;
    setPathWithQuery(path: string): void;
  }
  export class OutgoingBody {
    static finish(body: OutgoingBody, trailers: null): void;
    write(): OutputStream;
    [Symbol.dispose](): void;
  }
  export interface IncomingResponse extends Disposable {
    status(): number;
    headers(): Fields;
    consume(): Disposable & { stream(): InputStream };
  }
  export interface FutureIncomingResponse extends Disposable {
    subscribe(): Disposable;
    get(): { val: Result<IncomingResponse, ErrorCode> };
  }
  export function httpErrorCode(error: Disposable): ErrorCode | null;
}

declare module "wasi:http/outgoing-handler@0.2.12" {
  import type { FutureIncomingResponse, OutgoingRequest } from "wasi:http/types@0.2.12";

  export function handle(request: OutgoingRequest, options: null): FutureIncomingResponse;
}

declare module "wasi:sockets/instance-network@0.2.12" {
  export function instanceNetwork(): Disposable;
}

declare module "wasi:sockets/ip-name-lookup@0.2.12" {
  export type IpAddress = { tag: "ipv4" | "ipv6"; val: number[] };
  export function resolveAddresses(
    network: Disposable,
    name: string,
  ): Disposable & { resolveNextAddress(): IpAddress | null; subscribe(): Disposable };
}

declare module "wasi:sockets/tcp-create-socket@0.2.12" {
  import type { InputStream, OutputStream } from "wasi:io/streams@0.2.12";

  export interface SocketAddress {
    tag: "ipv4" | "ipv6";
    val: { port: number; address: number[]; flowInfo?: number; scopeId?: number };
  }
  export interface TcpSocket extends Disposable {
    startConnect(network: Disposable, address: SocketAddress): void;
    finishConnect(): [InputStream, OutputStream];
    localAddress(): SocketAddress;
    setKeepAliveEnabled(enabled: boolean): void;
    subscribe(): Disposable;
    shutdown(half: "send"): void;
  }
  export function createTcpSocket(family: "ipv4" | "ipv6"): TcpSocket;
}

declare module "wasi:tls/types@0.2.0-draft" {
  import type { InputStream, IoError, OutputStream } from "wasi:io/streams@0.2.12";

  export type ClientConnection = Disposable & { closeOutput(): void };
  type Outcome =
    { tag: "ok"; val: [ClientConnection, InputStream, OutputStream] } | { tag: "err"; val: IoError };
  export class ClientHandshake {
    constructor(serverName: string, input: InputStream, output: OutputStream);
    static finish(
      handshake: ClientHandshake,
    ): Disposable & { subscribe(): Disposable; get(): { val: Outcome } };
  }
}
