"""cubby under `ulimit -v` and a time cap: its commands, and a client of it on stdio."""

import json
import os
import queue
import shutil
import subprocess
import threading
import time

from serving import LATEST, Calls, Home

# Less than one slot of the instance pool.
ADDRESS_SPACE_KIB = 3 << 20
# Below the default `timeout`, which would otherwise end a hang in time.
CAP_SECONDS = 25


def able_to(**capabilities):
    """The `_meta` of a client with these capabilities."""
    return {"io.modelcontextprotocol/clientCapabilities": capabilities}


TASKS = able_to(extensions={"io.modelcontextprotocol/tasks": {}})


def toml(settings):
    """`settings` has dotted keys."""
    return "".join(f"{key} = {json.dumps(it)}\n" for key, it in settings.items())


def refusal(reply):
    """What a JSON-RPC response says went wrong, or None."""
    if "error" in reply:
        return reply["error"]["message"]
    if reply["result"].get("isError"):
        return "\n".join(block["text"] for block in reply["result"]["content"])
    return None


def soon(look):
    """The first true value that `look` gives within the cap."""
    deadline = time.monotonic() + CAP_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"Nothing within {CAP_SECONDS} s."
        time.sleep(0.02)
    return found


def assert_answers(client):
    assert client.text("echo_echo", text="still here") == "still here"


class ConfinedHome(Home):
    """With `pooled`, there is no limit on the address space, so that the pool fits."""

    def __init__(self, binary, folder, pooled=False):
        super().__init__(binary, folder)
        if not pooled:
            limit = f'ulimit -v {ADDRESS_SPACE_KIB} && exec "$@"'
            self.command = ["sh", "-c", limit, "sh", *self.command]
        (self.folder / "plugins").mkdir(exist_ok=True)

    def copy_from(self, other):
        """Takes the plugins and compiled code of another home."""
        # Not the locks: homes that shared them would wait for each other.
        for part in ["plugins", "cache/code", "cache/listings"]:
            source, target = other.folder / part, self.folder / part
            shutil.copytree(source, target, copy_function=os.link, dirs_exist_ok=True)

    def install(self, name, wasm):
        (self.folder / "plugins" / f"{name}.wasm").write_bytes(wasm)

    def run(self, *arguments, stdin="", **options):
        """The exit status, and all that was printed."""
        run = subprocess.run(
            [*self.command, *arguments],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=CAP_SECONDS,
            **options,
        )
        return run.returncode, run.stdout

    def listing(self):
        """What `cubby list` prints, which has why a plugin did not load."""
        return self.run("list")[1]

    def doctor(self, cwd=None):
        """What `cubby doctor` prints. It finds none of the user's own clients to start."""
        env = {"HOME": str(self.folder), "PATH": os.environ["PATH"]}
        return self.run("doctor", cwd=cwd or self.folder, env=env)[1]


class Stdio(Calls):
    """`cubby serve`, which has to answer a normal call at the end of its `with` block."""

    def __init__(self, home, cap=CAP_SECONDS):
        self.home, self.cap = home, cap
        self.process = subprocess.Popen(
            [*home.command, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.notifications = []
        self._last_id, self._lines = 0, queue.Queue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure:
                assert_answers(self)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.communicate()

    def message(self, method, /, **params):
        self._last_id += 1
        version = {"io.modelcontextprotocol/protocolVersion": LATEST}
        params["_meta"] = version | able_to() | params.get("_meta", {})
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method}
        return json.dumps(message | {"params": params})

    def send(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def start(self, tool, /, **arguments):
        self.send(self.message("tools/call", name=tool, arguments=arguments))
        return self._last_id

    def start_task(self, **script):
        """Has `puppet` play as a task. The reply has the task, and not its result."""
        arguments = script | {"task": True}
        return self.reply(
            "tools/call", name="puppet_act", arguments=arguments, _meta=TASKS
        )

    def cancel(self, id):
        notice = {"method": "notifications/cancelled", "params": {"requestId": id}}
        self.send(json.dumps({"jsonrpc": "2.0"} | notice))

    def receive(self):
        """The next response, to whichever request."""
        while True:
            try:
                line = self._lines.get(timeout=self.cap)
            except queue.Empty:
                raise AssertionError(f"No answer within {self.cap} s.") from None
            assert line, f"cubby ended with status {self.process.wait()}."
            message = json.loads(line)
            if "method" not in message:
                return message
            self.notifications.append(message)

    def reply(self, method, /, **params):
        self.send(self.message(method, **params))
        while (reply := self.receive()).get("id") not in (self._last_id, None):
            pass
        return reply

    def result(self, method, /, **params):
        reply = self.reply(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def attempt(self, tool, /, **arguments):
        """The call's refusal, or None."""
        return refusal(self.reply("tools/call", name=tool, arguments=arguments))

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")
