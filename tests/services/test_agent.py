"""The LangGraph agent of the `analysis` example, on a team's server that restarts while it waits."""

import os
import re
import subprocess

import pytest
from postgres import free_port
from python_plugins import ANALYSIS, ROOT, install_analysis
from serving import DEADLINE_SECONDS, Home, eventually


class Agent:
    def __init__(self, url, token, dataset, column):
        self._log = dataset.with_name(f"{column}.log")
        python = ROOT / "tests/clients/langchain/.venv/bin/python"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [python, ANALYSIS / "agent/agent.py", url, dataset, column],
                env={"PATH": os.environ["PATH"], "CUBBY_TOKEN": token},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def says(self, pattern):
        def look():
            assert self.process.poll() is None, self._log.read_text()
            return re.search(pattern, self._log.read_text())

        return eventually(pattern, look)

    def answer(self):
        answer, _ = self.process.communicate(timeout=DEADLINE_SECONDS)
        assert self.process.returncode == 0, self._log.read_text()
        return answer.strip()


@pytest.fixture
def start_agent():
    agents = []
    yield lambda *arguments: agents.append(Agent(*arguments)) or agents[-1]
    for agent in agents:
        agent.process.kill()


def test_a_result_waits_for_its_approver_across_a_restart(
    binary, serve, provider, postgres, start_agent, tmp_path
):
    home, port = Home(binary, tmp_path / "home"), free_port()
    install_analysis(home)
    dataset = tmp_path / "sales.csv"
    dataset.write_text("units,returns\n3,0\n6,2\n")
    home.write_config(f"""
        store.url = "{postgres.new_database().url}"
        oauth.issuer = "{provider.issuer}"
        approvals.approvers = ["group:approvers"]
        [plugins.analysis]
        read = ['{dataset}']
        approve = ["save_result"]
    """)
    server = serve(home, port=port)
    token = provider.token("first", server.url)

    agents = [
        start_agent(server.url, token, dataset, it) for it in ["units", "returns"]
    ]
    ids = [
        it.says(r"analysis_save_result waits for approval (\S+)\n")[1] for it in agents
    ]
    server.process.kill()
    for agent in agents:
        agent.says("does not answer")
    server = serve(home, port=port)
    client = server.client(token)
    assert client.result("resources/list")["resources"] == []

    def decide(who, path):
        return server.http.post(f"/approvals/{path}", headers=who.headers).status_code

    approver = server.client(provider.token("approver", server.url))
    assert decide(client, f"{ids[0]}/grant") == 403
    assert decide(approver, f"{ids[0]}/grant") == 200
    assert decide(approver, f"{ids[1]}/deny") == 200
    assert agents[0].answer() == "Saved as analysis://results/units."
    assert re.match("I stopped: An approver denied", agents[1].answer())

    [link] = client.result("resources/list")["resources"]
    [saved] = client.result("resources/read", uri=link["uri"])["contents"]
    assert (link["name"], saved["text"]) == ("units", "4.5")
