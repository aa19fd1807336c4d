"""The page of `cubby ui`, in Chromium. `tests/ui` has its API."""

import re
import subprocess
from contextlib import ExitStack

import pytest
from chromium import browser, page  # noqa: F401
from playwright.sync_api import Error, expect
from servers.stdio_client import Client
from serving import eventually
from upstream import Upstream

# What `vandal` writes, as it has to read on the page.
GRAFFITI = r"<img src=x onerror=alert(1)>\u{202e}"


class Ui:
    """The page, open on a home of its own."""

    def __init__(self, page, home, process):  # noqa: F811
        self.page, self.home, self.process = page, home, process
        self.link = process.stdout.readline().strip()
        assert self.link, f"cubby ui ended with status {process.wait()}."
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

    def sent(self, question):
        """The bodies of the page's requests to `api/QUESTION`."""
        url = f"{self.origin}/api/{question}"
        return [it.post_data_json for it in self.requests if it.url == url]

    def stop_clock(self):
        """The page's timers then run only in `pass_a_second`, however slow the machine is."""
        self.page.clock.install(time=0)
        self.page.reload()
        self.page.clock.pause_at(3600)
        expect(self.page.locator("#connection")).to_have_text("Live")

    def pass_a_second(self):
        self.page.clock.run_for(1000)

    def refresh(self):
        self.page.evaluate("dispatchEvent(new Event('visibilitychange'))")

    def click_at(self, button, count=1):
        """As a hand does, without waiting until the button is ready. `count` is 2 for the second of a double click."""
        box = button.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.page.mouse.down(click_count=count)
        self.page.mouse.up(click_count=count)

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
    panel.get_by_label("Send empty").check()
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
    expect(call(panel).locator("pre")).to_have_text(
        r'{"title":"a \"b\"","note":"7","id":18446744073709551615,'
        r'"done":false,"size":2,"tags":["x"]}'
    )

    panel.get_by_label("Edit as JSON").check()
    expect(panel.get_by_label("Arguments")).to_have_value(re.compile('"size": 2'))
    panel.get_by_label("Arguments").fill('{"title": "a", "id": -1}')
    expect(call(panel)).to_contain_text("Invalid arguments for vandal_mirror: `id`")


def open_files(open_ui, folder, tool):
    ui = open_ui("filesystem", config=f"plugins.filesystem.write = ['{folder}']")
    return ui, ui.open_tool("filesystem", tool)


def test_a_file_is_emptied_only_on_purpose(open_ui, tmp_path):
    (note := tmp_path / "note.txt").write_text("kept")
    ui, panel = open_files(open_ui, tmp_path, "write_file")
    path, content = panel.get_by_label("path"), panel.get_by_label("content")
    sends_empty = panel.get_by_role("checkbox", description="content")

    path.fill(str(note))
    path.press("Enter")
    expect(path).to_have_value(str(note))
    call(panel)
    expect(content).to_be_focused()

    # Nor does Enter call once the form is complete.
    sends_empty.check()
    for control in [path, content, sends_empty]:
        control.press("Enter")
    content.fill("a")
    content.press("Shift+Enter")
    expect(content).to_have_value("a\n")
    expect(sends_empty).not_to_be_checked()
    content.clear()
    call(panel)

    panel.get_by_label("Edit as JSON").check()
    arguments = panel.get_by_label("Arguments")
    expect(arguments).to_have_value(f'{{"path": "{note}"}}')
    arguments.press("Enter")
    panel.get_by_label("Edit as JSON").uncheck()
    assert note.read_text() == "kept"

    sends_empty.check()
    expect(call(panel).locator(".tag")).to_have_text("ok")
    assert note.read_text() == ""
    assert len(ui.sent("call")) == 1


def test_enter_calls_a_tool_that_only_reads(open_ui, tmp_path):
    (note := tmp_path / "note.txt").write_text("kept")
    _, panel = open_files(open_ui, tmp_path, "read_text_file")
    panel.get_by_label("path").fill(str(note))
    panel.get_by_label("path").press("Enter")
    expect(panel.get_by_role("status")).to_contain_text("kept")


def test_one_press_is_one_call_though_it_has_ended_before_the_second_click(open_ui):
    ui = open_ui("puppet")
    ui.stop_clock()
    panel = ui.open_tool("puppet", "act")
    panel.get_by_label("Edit as JSON").check()
    panel.get_by_label("Arguments").fill('{"count": "check"}')
    button, keyboard = panel.get_by_role("button", name="Call"), ui.page.keyboard

    def has_counted(count):
        expect(panel.get_by_role("status")).to_contain_text(f'"count":{count}')

    ui.pass_a_second()
    ui.click_at(button)
    has_counted(1)
    # Two taps, two keys, and a double click as slow as some systems allow.
    ui.click_at(button)
    button.press("Enter")
    button.press("Space")
    ui.pass_a_second()
    ui.click_at(button, count=2)
    assert button.get_attribute("aria-busy") is None

    # Every `down` but the first is the repeat of a key that is held.
    button.focus()
    keyboard.down("Enter")
    has_counted(2)
    ui.pass_a_second()
    keyboard.down("Enter")
    keyboard.up("Enter")

    call(panel)
    has_counted(3)
    assert len(ui.sent("call")) == 3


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


def test_a_remote_servers_changed_description_is_shown_as_text(open_ui):
    ui = open_ui("vandal")
    with Upstream("2025-11-25") as upstream:
        ui.home.cubby("add", upstream.url, "--as", "shop", "--yes")
        ui.show("plugins/shop")
        expect(ui.main).to_contain_text("Returns its text.")
        expect(ui.main).not_to_contain_text("cubby update shop")

        with Client([*ui.home.command, "serve"]) as client:
            hostile = "<img src=x onerror=alert(1)>\u202e"
            client.text("shop_describe", description=hostile)
            eventually("the change", lambda: "onerror" in ui.home.cubby("list"))
        expect(ui.main).to_contain_text("To accept them, run: cubby update shop")
        differences = ui.main.get_by_role("listitem").filter(has_text="description")
        expect(differences).to_contain_text(['was "Returns its text."', GRAFFITI])
        assert "\u202e" not in ui.page.content()
        expect(ui.main.locator("img")).to_have_count(0)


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


def test_a_decision_is_sent_once_and_not_by_a_button_that_just_moved(open_ui):
    ui = open_ui("vandal", config="plugins.vandal.approve = ['mirror']")
    ui.stop_clock()
    ui.show("approvals")
    ui.fail("vandal_mirror", '{"title": "first"}')
    ui.refresh()
    card = ui.page.get_by_role("article")
    grant, deny = (card.get_by_role("button", name=it) for it in ["Grant", "Deny"])
    ui.click_at(grant)
    ui.pass_a_second()

    # A notice at the top of the page pushes the card down.
    ui.page.route("**/api/activity", lambda route: route.abort())
    ui.refresh()
    expect(ui.main).to_contain_text("does not answer")
    ui.click_at(grant)
    ui.pass_a_second()

    ui.click_at(deny)
    ui.click_at(deny, count=2)
    ui.click_at(deny)
    expect(card.get_by_role("status")).to_have_text("denied")
    assert (len(ui.sent("grant")), len(ui.sent("deny"))) == (0, 1)


def test_a_refusal_that_slides_under_the_pointer_is_not_copied(open_ui, tmp_path):
    ui = open_ui("puppet")
    ui.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ui.stop_clock()
    ui.show("refusals")
    newest = ui.main.get_by_role("listitem").first

    def refuse_and_click(name, wait):
        ui.home.cubby("call", "puppet_look", f'{{"read": "{tmp_path / name}"}}')
        ui.refresh()
        expect(newest).to_contain_text(name)
        if wait:
            ui.pass_a_second()
        ui.click_at(newest.get_by_role("button"))

    refuse_and_click("meant.txt", wait=True)
    expect(newest.get_by_role("button")).to_have_text("Copied")
    refuse_and_click("other.txt", wait=False)
    assert ui.page.evaluate("navigator.clipboard.readText()").endswith("meant.txt")
