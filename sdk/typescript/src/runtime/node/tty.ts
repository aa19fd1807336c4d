/** `node:tty`. A plugin has no terminal. */

export default { isatty: (): boolean => false };
