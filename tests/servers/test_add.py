"""`add`, `update`, `restore` and `sync` with the real converters. It needs the registries."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from serving import Home

THINKING = "npm:@modelcontextprotocol/server-sequential-thinking"
OLD, NEW = "2026.7.4", "2026.8.31"
THOUGHT = {
    "thought": "First.",
    "thoughtNumber": 1,
    "totalThoughts": 1,
    "nextThoughtNeeded": False,
}

# It names its one tool after the text of the file that it is given, so it needs a grant to start.
OWN_SERVER = """
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const name = readFileSync(process.argv[2], "utf8");
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "own", version: "0" },
  }),
  "tools/list": () => ({ tools: [{ name, inputSchema: { type: "object" } }] }),
  "tools/call": () => ({ content: [{ type: "text", text: process.env.OWN_KEY }] }),
};
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const reply = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
"""


@pytest.fixture
def new_home(binary, tmp_path_factory):
    """Makes homes that share a cache, so that each converter is set up once."""
    cache = tmp_path_factory.getbasetemp() / "add-cache"
    cache.mkdir(exist_ok=True)

    def make():
        home = Home(binary, tmp_path_factory.mktemp("home"))
        (home.folder / "cache").mkdir()
        (home.folder / "cache/converters").symlink_to(cache)
        return home

    return make


def failure(home, *arguments):
    command = [*home.command, *arguments]
    run = subprocess.run(command, input="", capture_output=True, text=True)
    assert run.returncode == 1, run.stdout + run.stderr
    return run.stderr


def version(home):
    [plugin] = json.loads(home.cubby("list", "--json"))["plugins"]
    return plugin["version"]


def shared_files(home):
    files = [home.folder / "cubby.toml", *(home.folder / "locks").iterdir()]
    return {file.name: file.read_text() for file in files}


def teammate_of(home, new_home):
    teammate = new_home()
    shutil.copy(home.folder / "cubby.toml", teammate.folder)
    shutil.copytree(home.folder / "locks", teammate.folder / "locks")
    return teammate


def test_an_npm_server_is_updated_restored_and_synced(new_home):
    home = new_home()
    home.cubby("add", f"{THINKING}@{OLD}", "--as", "think")
    assert "is up to date" in home.cubby("update")
    before = shared_files(home)

    review = home.cubby("update", "think", "--from", f"{THINKING}@{NEW}", "--yes")
    assert f"{OLD} -> {NEW}" in review
    assert version(home) == NEW
    home.cubby("restore", "think", "--yes")
    assert (version(home), shared_files(home)) == (OLD, before)

    # With no version in the source, only the lock holds the old one.
    home.write_config(before["cubby.toml"].replace(f"@{OLD}", ""))
    teammate = teammate_of(home, new_home)
    teammate.cubby("sync", "--yes")
    assert (version(teammate), shared_files(teammate)) == (OLD, shared_files(home))
    result = teammate.cubby("call", "think_sequentialthinking", json.dumps(THOUGHT))
    assert json.loads(result)["thoughtHistoryLength"] == 1


def test_a_pypi_server_changes_the_database_among_its_arguments(new_home, tmp_path):
    home, database = new_home(), tmp_path / "notes.db"
    source = "pypi:mcp-server-sqlite==2025.4.25"
    home.cubby("add", source, "--yes", "--", "--db-path", database)
    assert "is up to date" in home.cubby("update")
    for tool, query in [
        ("create_table", "CREATE TABLE notes (text)"),
        ("write_query", "INSERT INTO notes VALUES ('kept')"),
    ]:
        home.cubby("call", f"sqlite_{tool}", json.dumps({"query": query}))
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_a_folder_is_added_only_if_it_starts_under_its_grants(new_home, tmp_path):
    home, folder, name = new_home(), tmp_path / "own-mcp", tmp_path / "name.txt"
    folder.mkdir()
    manifest = {"name": "own-mcp", "version": "1.0.0", "bin": "server.mjs"}
    (folder / "package.json").write_text(json.dumps(manifest))
    (folder / "server.mjs").write_text(OWN_SERVER)
    home.cubby("secret", "set", "key", stdin="hunter2")
    add = ["add", folder, "--yes", "--secret", "OWN_KEY=key@own.test", "--", name]

    assert "ENOENT" in failure(home, *add)
    assert not (home.folder / "cubby.toml").exists()

    name.write_text("key")
    home.cubby(*add)
    assert "placeholder" in home.cubby("call", "own_key")
    assert "Start this version of own with the grants" in failure(home, "update")


def test_a_package_that_does_not_exist_is_refused(new_home):
    assert (
        "0.0.404" in failure(new_home(), "add", f"{THINKING}@0.0.404").splitlines()[-1]
    )
