/** The engine has no `Atomics`. The package for `inspect` lists its members as it loads, and uses none. */

Object.assign(globalThis, { Atomics: {} });
