/** The values of an argument: a list, of which those that go on from what is typed are offered, or a function. */
export type Completer =
  readonly string[] | ((typed: string, chosen: Record<string, string>) => string[] | Promise<string[]>);

export type Completers = Partial<Record<string, Completer>>;

export async function complete(
  completers: Completers,
  argument: string,
  typed: string,
  chosen: Record<string, string>,
): Promise<string[]> {
  const completer = (Object.hasOwn(completers, argument) && completers[argument]) || [];
  if (typeof completer === "function") return completer(typed, chosen);
  return completer.filter((value) => value.toLowerCase().startsWith(typed.toLowerCase()));
}
