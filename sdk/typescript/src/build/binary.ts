/** As much of the binary format as it takes to get at a component's core modules. */

const HEADER = 8;
/** The ids of two sections of a component, and one of a core module. */
const CORE_MODULE = 1;
const COMPONENT = 4;
const EXPORTS = 7;

/** `component`, with each core module at any depth passed through `change`. */
export function mapModules(component: Buffer, change: (module: Buffer) => Uint8Array): Buffer {
  const parts: Uint8Array[] = [component.subarray(0, HEADER)];
  for (const [id, old] of sections(component)) {
    const body = id === CORE_MODULE ? change(old) : id === COMPONENT ? mapModules(old, change) : old;
    parts.push(Uint8Array.of(id, ...writeSize(body.length)), body);
  }
  return Buffer.concat(parts);
}

export function hasExport(module: Buffer, name: string): boolean {
  const encoded = Buffer.of(...writeSize(Buffer.byteLength(name)), ...Buffer.from(name));
  return [...sections(module)].some(([id, body]) => id === EXPORTS && body.includes(encoded));
}

function* sections(binary: Buffer): Generator<[id: number, body: Buffer]> {
  for (let at = HEADER; at < binary.length; ) {
    const [size, start] = readSize(binary, at + 1);
    yield [binary[at], binary.subarray(start, start + size)];
    at = start + size;
  }
}

/** An unsigned LEB128 number, and the place after it. */
function readSize(bytes: Uint8Array, at: number): [number, number] {
  if (!(bytes[at] & 0x80)) return [bytes[at], at + 1];
  const [rest, end] = readSize(bytes, at + 1);
  return [(bytes[at] & 0x7f) + rest * 0x80, end];
}

function writeSize(size: number): number[] {
  return size < 0x80 ? [size] : [(size & 0x7f) | 0x80, ...writeSize(size >>> 7)];
}
