"""A set-up of eight mixed servers goes through `cubby import`, and back."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from kinds import ClaudeCode, Zed, each_of
from services.upstream import Upstream
from zed import SETTINGS

HERE = Path(__file__).parent
THINKING, EVERYTHING = (HERE / "imported-packages.txt").read_text().split()
KEY = "dummy-4f9a0c1b7e2d4f9a0c1b7e2d"
LISTS = {Zed: (SETTINGS, "context_servers"), ClaudeCode: (".claude.json", "mcpServers")}


@pytest.fixture(scope="module")
def remotes():
    with Upstream("2025-11-25") as http, Upstream("2024-11-05-sse") as sse:
        yield http.url, sse.url


def entity(name):
    return {"name": name, "entityType": "note", "observations": []}


def program(line, **env):
    command, *args = line.split()
    return {"command": command, "args": args, "env": env}


def entries(agent, remotes):
    http, sse = remotes
    direct = {"url": http, "headers": {"Authorization": f"Bearer {KEY}"}}
    return {
        "files": program(
            f"npx -y @modelcontextprotocol/server-filesystem {agent.project}"
        ),
        "brain": program(
            "npx -y @modelcontextprotocol/server-memory",
            MEMORY_FILE_PATH=str(agent.user_home / "memory.jsonl"),
        ),
        "clock": program("uvx mcp-server-time --local-timezone Asia/Tokyo"),
        "web": program("pipx run mcp-server-fetch --ignore-robots-txt"),
        "thinking": program(f"npx -y {THINKING}"),
        "everything": program(f"bunx {EVERYTHING}", SHOP_TOKEN=KEY),
        "kiln": direct if agent.name == "zed" else {"type": "http"} | direct,
        "shop": program(f"npx mcp-remote {sse} --allow-http"),
        "browser": program("docker run -i browser"),
    }


def start_afresh(agent):
    """Leaves the user with no plugin, and with an npm that has the packages in its cache."""
    shutil.rmtree(agent.home.folder / "plugins")
    (agent.home.folder / "cubby.toml").unlink()
    (agent.user_home / "bin/npm").symlink_to(shutil.which("npm"))
    registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True)
    agent.env |= {
        "CUBBY_CONVERTERS": str(HERE.parents[1]),
        "npm_config_cache": os.environ["CUBBY_TEST_NPM_CACHE"],
        "npm_config_offline": "true",
        "npm_config_registry": registry.strip(),
    }


@each_of(list(LISTS))
def test_a_set_up_is_moved_called_and_put_back(install, remotes, kind):
    with install(kind) as agent:
        start_afresh(agent)
        (file, key), before = LISTS[kind], entries(agent, remotes)
        agent.update_json(file, {key: before})
        settings, graph = agent.user_home / file, agent.user_home / "memory.jsonl"
        graph.write_text(json.dumps({"type": "entity"} | entity("Glaze")) + "\n")
        (agent.project / "a.txt").write_text("Good morning.")

        assert "Moved 8 servers." in agent.cubby("import", "--yes")
        assert list(json.loads(settings.read_text())[key]) == ["browser", "cubby"]
        assert KEY not in settings.read_text()
        assert KEY not in (agent.home.folder / "cubby.toml").read_text()

        agent.start()
        thought = {"thought": "One", "thoughtNumber": 1, "totalThoughts": 1}
        for tool, arguments, expected in [
            ("read_text_file", {"path": "a.txt"}, "Good morning."),
            ("read_graph", {}, "Glaze"),
            ("create_entities", {"entities": [entity("Clay")]}, "Clay"),
            ("get_current_time", {"timezone": "Asia/Tokyo"}, "+09:00"),
            (
                "thinking_sequentialthinking",
                thought | {"nextThoughtNeeded": False},
                "thoughtHistoryLength",
            ),
            ("everything_get-sum", {"a": 2, "b": 3}, "is 5"),
            ("kiln_echo", {"text": "Fired"}, "Fired"),
            ("shop_echo", {"text": "Sold"}, "Sold"),
        ]:
            assert expected in agent.call(tool, **arguments).text, tool

        # The original would have reached this machine. Its stand-in has to be allowed to.
        origin = remotes[0].removesuffix("/mcp")
        assert "cubby allow fetch" in agent.call("fetch", url=origin).text
        agent.stop()

        agent.cubby("import", "--undo", "--yes")
        assert json.loads(settings.read_text())[key] == before
        assert "Glaze" in graph.read_text() and "Clay" in graph.read_text()
        assert not list((agent.home.folder / "plugins").iterdir())
