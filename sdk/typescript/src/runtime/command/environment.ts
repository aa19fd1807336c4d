/** `process.env`, which remembers what start-up read of it, since a snapshot holds only while that stays so. */

import { building } from "../snapshot.js";

export type Variables = Record<string, string | undefined>;

export interface Observer {
  /** Start-up reads a variable whose value is known only at run time. */
  readsUnknown(): void;
  /** Start-up reads a variable that it has set itself. */
  readsOwn(): void;
}

export class Environment {
  readonly variables: Variables;
  readonly #values: Variables = {};
  readonly #given: Record<string, string | null>;
  readonly #observer?: Observer;
  readonly #read = new Set<string>();
  readonly #written = new Set<string>();
  #wasListed = false;

  constructor(given: Record<string, string | null>, observer?: Observer) {
    this.#given = given;
    this.#observer = observer;
    for (const [name, value] of Object.entries(given)) this.#values[name] = value ?? "";
    this.variables = new Proxy(this.#values, {
      get: (values, name) => Reflect.get(values, this.#reading(name)),
      has: (values, name) => Reflect.has(values, this.#reading(name)),
      set: (values, name, value) => Reflect.set(values, this.#writing(name), String(value)),
      defineProperty: (_, name, { value }) => Reflect.set(this.variables, name, value),
      deleteProperty: (values, name) => Reflect.deleteProperty(values, this.#writing(name)),
      getOwnPropertyDescriptor: (values, name) => this.#describe(values, name),
      ownKeys: (values) => {
        this.#wasListed ||= building;
        return Reflect.ownKeys(values);
      },
    });
  }

  /** Whether start-up would have seen the same with `live`. */
  agreesWith(live: Variables): boolean {
    const names = (variables: object): string => Object.keys(variables).sort().join("\0");
    if (this.#wasListed && names(live) !== names(this.#given)) return false;
    return [...this.#read].every((name) => live[name] === this.#given[name]);
  }

  /** Takes the live values, except where start-up has set its own. */
  adopt(live: Variables): void {
    for (const name of Object.keys({ ...this.#given, ...live })) {
      if (this.#written.has(name)) continue;
      if (name in live) this.#values[name] = live[name];
      else delete this.#values[name];
    }
  }

  #reading(name: string | symbol): string | symbol {
    if (!building || typeof name !== "string") return name;
    if (this.#written.has(name)) this.#observer?.readsOwn();
    else if (this.#given[name] === null) this.#observer?.readsUnknown();
    else this.#read.add(name);
    return name;
  }

  #writing(name: string | symbol): string | symbol {
    if (building && typeof name === "string") this.#written.add(name);
    return name;
  }

  #describe(values: Variables, name: string | symbol): PropertyDescriptor | undefined {
    // Listing the names asks for each descriptor, and must not count as reading each value.
    if (building && this.#wasListed && Object.hasOwn(values, name))
      return { get: () => Reflect.get(this.variables, name), enumerable: true, configurable: true };
    return Reflect.getOwnPropertyDescriptor(values, this.#reading(name));
  }
}
