import assert from "assert/build/assert.js";

export const strict: unknown = assert.strict;
export default assert;
