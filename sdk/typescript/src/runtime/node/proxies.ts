/** The engine can't tell a proxy from its target, so `util.types.isProxy` needs each one noted as it is made. */

export const proxies = new WeakSet<object>();

globalThis.Proxy = new Proxy(Proxy, {
  construct(original, [target, handler]) {
    const proxy = new original(target, handler);
    proxies.add(proxy);
    return proxy;
  },
});
