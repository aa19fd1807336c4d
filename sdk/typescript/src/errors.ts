/** Ends a request with a message for the model, and no stack in the log. Say what to do next. */
export class Failed extends Error {
  override name = "Failed";
}

/** The arguments are wrong. */
export class Invalid extends Failed {
  override name = "Invalid";
}

/** What the request names does not exist. */
export class NotFound extends Failed {
  override name = "NotFound";
}
