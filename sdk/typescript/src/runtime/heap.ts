/** The state of the engine's heap in the snapshot. */

const ROOM = 8 << 20;

/**
 * The engine looks for cycles whenever its heap has grown by half since it last did. That writes to
 * every object of the snapshot, which takes milliseconds, and the host then has to restore them all.
 * A collection while the heap holds a ballast puts the next one off, and leaves that much memory free.
 */
export function makeRoom(): void {
  // Making the array is what starts the collection.
  void [new ArrayBuffer(ROOM)];
}
