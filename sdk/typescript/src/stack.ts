/** Turns the places in a stack from lines of the bundle to lines of the source. */

/** For each line of the bundle, `FILE:LINE` as `[index into files, line]`, or nothing. */
export interface SourceLines {
  files: string[];
  lines: ([number, number] | 0)[];
}

/** What the SDK's own files are called in {@link SourceLines}. */
export const SDK = "cubby-sdk";

const PLACE = /componentize-qjs:user\.js:(\d+)(?::\d+)?/;

/** `stack`, with the frames of the plugin and its dependencies alone. */
export function translate(stack: string, { files, lines }: SourceLines): string {
  const translated = stack.split("\n").flatMap((frame) => {
    const place = PLACE.exec(frame);
    if (!place) return frame.endsWith("(native)") ? [] : [frame];
    const source = lines[Number(place[1]) - 1];
    return source && files[source[0]] !== SDK
      ? [frame.replace(PLACE, () => `${files[source[0]]}:${source[1]}`)]
      : [];
  });
  return translated.join("\n").trimEnd();
}
