"""`cubby ui`: its start, and what its page asks."""

import json
import subprocess
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from growth import Case, Trial
from lab import Lab, names
from serving import Home

from commands.access import with_approvals
from commands.audit import USUAL_RECORDS, with_records


class Ui:
    def __init__(self, lab: Lab, home: Home) -> None:
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        process = subprocess.Popen([*home.command, "ui"], stdout=pipe, stderr=null)
        lab.cleanup.enter_context(process)
        lab.cleanup.callback(process.kill)
        assert process.stdout
        link = urlsplit(process.stdout.readline().decode().strip())
        self._token = link.fragment.removeprefix("token=")
        self._http = HTTPConnection(link.netloc)
        lab.cleanup.callback(self._http.close)

    def page(self) -> bytes:
        self._http.request("GET", "/")
        return self._http.getresponse().read()

    def ask(self, question: str, **query: Any) -> bytes:
        headers = {"Authorization": f"Bearer {self._token}"}
        self._http.request("POST", f"/api/{question}", json.dumps(query), headers)
        return self._http.getresponse().read()

    def whole_activity(self) -> bytes:
        while json.loads(answer := self.ask("activity", range="hour"))["is_behind"]:
            pass
        return answer


def calls_in(activity: bytes) -> Any:
    return json.loads(activity)["total"]["calls"]


def first_page(lab: Lab, count: int) -> Trial:
    home = lab.crowd(count)
    return Trial(lambda: Ui(lab, home).page(), lambda it: b"<title>cubby" in it)


def catalog(lab: Lab, count: int) -> Trial:
    ui = Ui(lab, lab.crowd(count))
    return Trial(
        lambda: ui.ask("catalog"),
        lambda it: [each["name"] for each in json.loads(it)["plugins"]] == names(count),
    )


def first_activity(lab: Lab, count: int) -> Trial:
    home = with_records(lab, count)
    return Trial(
        lambda: Ui(lab, home).whole_activity(), lambda it: calls_in(it) == count
    )


def activity(lab: Lab, count: int) -> Trial:
    ui = Ui(lab, with_records(lab, count))
    return Trial(ui.whole_activity, lambda it: calls_in(it) == count)


def approvals(lab: Lab, count: int) -> Trial:
    ui = Ui(lab, with_approvals(lab, count))
    return Trial(lambda: ui.ask("approvals"), lambda it: len(json.loads(it)) == count)


CASES = [
    Case("`ui`, to its first page", first_page, 10, "plugins"),
    Case("`ui`, to a full chart", first_activity, USUAL_RECORDS, "records"),
    Case("`ui`: the chart again", activity, USUAL_RECORDS, "records"),
    Case("`ui`: the plugins", catalog, 10, "plugins"),
    Case("`ui`: the approvals", approvals, 10, "calls waiting"),
]
