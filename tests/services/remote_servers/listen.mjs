import { createServer } from "node:http";

// Listens on the port in the last argument, prints the one that it got, and ends with its input.
export function listen(respond) {
  const server = createServer(respond);
  server.listen(Number(process.argv.at(-1)), "127.0.0.1", () => console.log(`${server.address().port}`));
  process.stdin.on("end", () => process.exit()).resume();
}
