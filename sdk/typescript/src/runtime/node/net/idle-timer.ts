/** Reports that a connection has been quiet for some time. */
export class IdleTimer {
  readonly #report: () => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(report: () => void) {
    this.#report = report;
  }

  /** A delay of 0 turns it off. */
  set(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = delay > 0 ? setTimeout(this.#report, delay).unref() : undefined;
  }

  refresh(): void {
    this.#timer?.refresh();
  }
}
