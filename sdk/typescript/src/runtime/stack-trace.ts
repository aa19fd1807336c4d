/** Makes stacks as V8's are: a line for the error comes first, and a call site has the usual methods. */

const FRAMES_ONLY = /^( {4}at |$)/;

function headed(error: object, stack: unknown): unknown {
  if (typeof stack !== "string" || !FRAMES_ONLY.test(stack)) return stack;
  return `${Error.prototype.toString.call(error)}\n${stack}`.trimEnd();
}

const { get: frames } = Object.getOwnPropertyDescriptor(Error.prototype, "stack")!;

Object.defineProperty(Error.prototype, "stack", {
  get(this: Error) {
    return headed(this, frames!.call(this));
  },
});

const capture = Error.captureStackTrace;

Error.captureStackTrace = function captureStackTrace(target: { stack?: unknown }, above) {
  capture(target, above ?? captureStackTrace);
  const { stack } = target;
  const settle = (value: unknown): unknown =>
    Reflect.defineProperty(target, "stack", { value, writable: true, configurable: true });
  // A constructor often sets the name after it has captured the stack.
  Object.defineProperty(target, "stack", {
    get: () => headed(target, stack),
    set: settle,
    configurable: true,
  });
};

function callSitePrototype(): object {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, [site]) => site;
  const site = frames!.call(new Error());
  Error.prepareStackTrace = prepareStackTrace;
  return Object.getPrototypeOf(site);
}

// The engine does not record these, and V8 too gives them where it doesn't know.
Object.assign(callSitePrototype(), {
  getThis: () => undefined,
  getEvalOrigin: () => undefined,
  getTypeName: () => null,
  getMethodName: () => null,
  isAsync: () => false,
  isEval: () => false,
  isPromiseAll: () => false,
  isToplevel: () => false,
  getScriptNameOrSourceURL(this: NodeJS.CallSite) {
    return this.getFileName();
  },
  toString(this: NodeJS.CallSite) {
    const place = `${this.getFileName()}:${this.getLineNumber()}:${this.getColumnNumber()}`;
    return `${this.getFunctionName() ?? "<anonymous>"} (${place})`;
  },
});

export {};
