"""The page of `cubby ui`, in Chromium. `tests/ui` has its API."""

import re
import subprocess
from contextlib import ExitStack

import pytest
from chromium import browser, page  # noqa: F401
from playwright.sync_api import Error, expect
from serving import eventually

# What `vandal` writes, as it has to read on the page.
GRAFFITI = r"<img src=x onerror=alert(1)>\u{202e}"


class Ui:
    """The page, open on a home of its own."""

    def __init__(self, page, home, process):  # noqa: F811
        self.page, self.home, self.process = page, home, process
        self.link = process.stdout.readline().strip()
        self.origin, self.token = self.link.split("/#token=")
        self.requests, self.faults = [], []
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", lambda dialog: self.faults.append(dialog) or dialog.dismiss())
        page.on("console", self._note_violation)
        page.goto(self.link)
        expect(page.get_by_role("heading", name="Activity")).to_be_visible()
        self.main = page.get_by_role("main")

    def show(self, view):
        self.page.goto(f"{self.origin}/#/{view}")
        expect(
            self.page.locator(f"#{view.split('/')[0]}[aria-current]")
        ).to_be_visible()

    def open_tool(self, plugin, tool):
        self.show(f"plugins/{plugin}")
        panel = self.page.locator("details", has_text=f"{plugin}_{tool}")
        panel.locator("summary").click()
        return panel

    def fail(self, tool, arguments):
        run = subprocess.run([*self.home.command, "call", tool, arguments])
        assert run.returncode == 1

    def _note_violation(self, message):
        if re.search("Security Policy|Trusted", message.text):
            self.faults.append(message.text)


@pytest.fixture
def open_ui(page, new_home):  # noqa: F811
    """Whatever a test did, the page threw nothing, asked no other server and kept its token."""
    opened = []
    with ExitStack() as stack:

        def open_ui(*plugins, config=""):
            home = new_home(*plugins, config=config)
            command = [*home.command, "ui"]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.terminate)
            opened.append(Ui(page, home, process))
            return opened[-1]

        yield open_ui
    (ui,) = opened
    assert ui.faults == []
    for request in ui.requests:
        assert request.url.startswith(f"{ui.origin}/") and ui.token not in request.url
        assert not request.headers.get("referer")


def call(panel):
    panel.get_by_role("button", name="Call").click()
    return panel.get_by_role("status")


def test_the_token_leaves_the_address_and_stays_with_its_tab(open_ui):
    ui = open_ui("vandal")
    assert ui.page.url == f"{ui.origin}/#/activity"
    ui.page.reload()
    expect(ui.main).to_contain_text("No calls in this range")
    assert ui.page.context.cookies() == []

    other = ui.page.context.new_page()
    other.goto(f"{ui.origin}/#/plugins")
    expect(other.get_by_role("main")).to_contain_text("This page needs its token")
    other.goto(ui.link)
    expect(other.get_by_role("heading", name="Activity")).to_be_visible()

    ui.process.terminate()
    expect(other.get_by_role("alert")).to_contain_text("does not answer")


def test_a_form_is_made_from_the_schema_and_keeps_what_was_typed(open_ui):
    ui = open_ui("vandal")
    panel = ui.open_tool("vandal", "mirror")
    expect(call(panel).locator("pre")).to_have_text('{"title":""}')

    panel.get_by_label("title").fill('a "b"')
    panel.get_by_label("note").fill("7")
    panel.get_by_label("id").fill("18446744073709551615")
    panel.get_by_label("done").select_option(label="false")
    panel.get_by_label("size").select_option(label="2")
    panel.get_by_label("tags").fill('["x"')
    expect(panel.locator("textarea:invalid")).to_have_count(1)
    panel.get_by_label("tags").fill('["x"]')
    ui.home.cubby("allow", "vandal", "--net", "notes.example")
    expect(ui.main).to_contain_text("notes.example")
    expect(panel.get_by_label("tags")).to_be_focused()
    ui.page.keyboard.press("Enter")
    expect(panel.locator("pre")).to_have_text(
        r'{"title":"a \"b\"","note":"7","id":18446744073709551615,'
        r'"done":false,"size":2,"tags":["x"]}'
    )

    panel.get_by_label("Edit as JSON").check()
    expect(panel.get_by_label("Arguments")).to_have_value(re.compile('"size": 2'))
    panel.get_by_label("Arguments").fill('{"title": "a", "id": -1}')
    expect(call(panel)).to_contain_text("Invalid arguments for vandal_mirror: `id`")


def test_a_hostile_plugins_text_stays_text_and_fits_a_narrow_window(open_ui):
    ui = open_ui("vandal", config="plugins.vandal.approve = ['mirror']")
    ui.page.set_viewport_size({"width": 360, "height": 700})
    hostile = "<img src=x onerror=alert(1)>\u202e"
    (ui.home.folder / f"plugins/{hostile}file.wasm").write_text("no component")
    ui.fail("vandal_mirror", f'{{"title": "{hostile}argument"}}')

    def is_text(*places):
        for place in places:
            expect(ui.main).to_contain_text(GRAFFITI + place)
        assert not re.search("[\u202e\x1b\r\U000e0041]", ui.page.content())
        expect(ui.main.locator("img:not([src^='data:image/gif;'])")).to_have_count(0)
        expect(ui.main.locator("a:not([href^='#/'])")).to_have_count(0)
        assert ui.page.evaluate("document.documentElement.scrollWidth") <= 360

    panel = ui.open_tool("vandal", "spray")
    expect(panel.get_by_label("__proto__")).to_have_attribute(
        "placeholder", f"Default: {GRAFFITI}default"
    )
    panel.get_by_label("__proto__").fill("kept")
    result = call(panel)
    expect(result).to_contain_text("javascript:alert(1)")
    is_text("about", "host", "why", "tool", "name", "choice", "field")
    is_text(r"text\u{1b}[2J\u{d}\u{e0041}")
    for text in ['{"__proto__":"kept"}', "500 more characters"]:
        expect(result).to_contain_text(text)
    expect(result.locator("img")).to_have_js_property("naturalWidth", 1)

    for view, places in [("plugins", ["about", "file"]), ("refusals", ["path"])]:
        ui.show(view)
        is_text(*places)
    ui.show("approvals")
    expect(ui.main).to_contain_text(r"<img src=x onerror=alert(1)>\u202eargument")
    is_text()
    ui.show("activity")
    expect(ui.main).to_contain_text("vandal_spray")
    is_text()

    other = ui.page.context.new_page()
    other.goto(ui.origin)
    with pytest.raises(Error, match="TrustedHTML"):
        other.evaluate("document.body.innerHTML = '<b>'")


def test_the_charts_follow_other_processes_and_are_read_by_keyboard(open_ui):
    ui = open_ui("puppet")
    for tool in ["puppet_act", "puppet_act", "puppet_look"]:
        ui.home.cubby("call", tool)
    ui.fail("puppet_act", '{"fail": "no"}')
    tiles = ui.main.get_by_role("definition")
    time = re.compile(r"^[\d.]+ [µm]?s$")
    expect(tiles).to_have_text(["4", "125%", time, time])

    calls = ui.page.get_by_role("slider", name="Calls and errors")

    def read_back_from_now():
        readings = []
        for key in ["End", *["ArrowLeft"] * 9]:
            calls.press(key)
            reading = calls.get_attribute("aria-valuetext")
            readings.append(re.search(r"Calls (\d+), Errors (\d+)", reading).groups())
        return [sum(map(int, column)) for column in zip(*readings, strict=True)]

    # The steps move on with each minute, which may fall into a reading.
    eventually("the steps to add up", lambda: read_back_from_now() == [4, 1])
    expect(calls.locator("rect.bad")).to_have_count(1)
    expect(ui.page.locator("path.first").first).to_have_attribute("d", re.compile("^M"))

    ui.page.get_by_role("button", name="puppet_look").press("Enter")
    expect(tiles).to_have_text(["1", "0", time, time])
    expect(ui.page.get_by_role("button", name="puppet_look")).to_be_focused()


def test_a_refusal_has_its_line_to_copy_and_a_call_can_be_cancelled(open_ui, tmp_path):
    ui = open_ui("puppet", config="plugins.puppet.timeout = '1h'")
    note = tmp_path / "note.txt"
    note.write_text("")
    ui.home.cubby("call", "puppet_look", f'{{"read": "{note}"}}')
    ui.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ui.show("refusals")
    ui.page.get_by_role("button", name="Copy").click()
    expect(ui.page.get_by_role("button", name="Copied")).to_be_visible()
    copied = ui.page.evaluate("navigator.clipboard.readText()")
    assert copied == f"cubby allow puppet --read {note}"

    panel = ui.open_tool("puppet", "act")
    panel.get_by_label("Edit as JSON").check()
    panel.get_by_label("Arguments").fill('{"hang": true}')
    call(panel).get_by_role("button", name="Cancel").click()
    expect(panel.get_by_role("status")).to_have_text("Cancelled.")


def test_approvals_show_exact_arguments_and_no_card_moves(open_ui):
    ui = open_ui("vandal", config="plugins.vandal.approve = ['mirror']")
    exact = '{"id":18446744073709551615,"tags":["{a,  b}"],"title":"first"}'
    ui.fail("vandal_mirror", exact)
    ui.fail("vandal_mirror", '{"title": "second"}')
    ui.show("approvals")
    expect(ui.page).to_have_title("(2) cubby")
    first, second = ui.page.get_by_role("article").all()
    assert first.locator("pre").text_content() == (
        '{\n  "id": 18446744073709551615,\n  "tags": [\n    "{a,  b}"\n  ],\n'
        '  "title": "first"\n}'
    )
    place = second.get_by_role("button", name="Grant").bounding_box()

    first.get_by_role("button", name="Grant").press("Enter")
    expect(first.get_by_role("status")).to_have_text("granted for one call")
    assert ui.home.cubby("call", "vandal_mirror", exact).strip() == exact
    expect(first.get_by_role("status")).to_have_text("used or expired")
    assert second.get_by_role("button", name="Grant").bounding_box() == place

    second.get_by_role("button", name="Deny").click()
    expect(second.get_by_role("status")).to_have_text("denied")
    assert "is denied" in ui.home.cubby("approvals")
    expect(ui.page).to_have_title("cubby")
