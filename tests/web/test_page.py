"""The page, in Chromium, against the real sidecar."""

import json
import re
import signal as signals
import time

import pytest
from playwright.sync_api import expect

from support.chat_model import ChatModel
from support.histories import ClaudeTranscript, contents
from support.model_server import Call, Hang, Read, Say
from support.programs import script
from support.scene import set_scene, signal, start
from support.tab import Tab
from support.user import eventually
from support.vendors import install_claude_code

HOSTILE = (
    "<script>window.owned=1</script><img src=https://evil.example/a onerror=window.owned=1> '\"><b id=planted>"
    " ![pixel](https://evil.example/b) [click](javascript:window.owned=1) [local](/w/x/ask) [docs](https://docs.example)"
)


def test_first_use_imports_history_which_is_then_reviewed(waggle, claude, tab):
    ClaudeTranscript(waggle).talk("We decided to use Postgres for the ledger.", "Understood.")
    tab.open("home")
    tab.sees("Welcome to Waggle")
    assert "#" not in tab.page.url

    tab.press("Import history")
    tab.sees("Imported")
    tab.page.get_by_role("link", name="1 note to review").click()
    tab.sees("Postgres for the ledger")
    tab.press("Accept")

    tab.sees("Nothing to review")
    assert [note["reviewed"] for note in waggle.json("notes")["notes"]] == [True]


@pytest.mark.real
def test_ask_remove_a_memory_confirm_and_watch(waggle, model, tab):
    waggle.env |= install_claude_code(waggle.home, waggle.bin, model)
    waggle.commit("Start", {"test_login.py": "assert session_is_warm()\n"})
    waggle.remember("The login test must not sleep", "--kind", "constraint")
    waggle.remember("The login test flakes since the zeppelin upgrade", "--kind", "state")
    model.play(Read(waggle.project / "test_login.py"), Say("It races the **session cache**."))
    page = tab.open("ask")

    page.get_by_label("Task").fill("why does the login test flake?")
    page.keyboard.press("Control+Enter")
    tab.sees("Sending 2 workspace memories to Claude Code")
    page.get_by_role("link", name=re.compile("Remove: .*zeppelin")).click()
    tab.sees("Sending 1 workspace memory")
    page.reload()
    page.get_by_text("The exact brief").click()
    brief = page.locator("#brief pre").text_content()
    assert model.requests == []
    tab.press("Run with Claude Code")

    expect(page.locator("#transcript strong")).to_have_text("session cache")
    tab.sees("1 tool call")
    tab.sees("280 in, 40 out")
    assert waggle.json("receipts")["receipts"][0]["text"] in brief
    assert "must not sleep" in model.received and "zeppelin" not in model.received

    page.get_by_label("Follow-up").fill("and how do I fix that?")
    tab.press("Propose")
    tab.sees("which it resumes")


def test_a_writing_run_is_confirmed_twice_approved_and_applied(waggle, claude, tab):
    waggle.commit("Start", {"a.py": "one = 1\r\n"})
    claude.behave("ask('https://docs.example'); said = answer(); open('a.py', 'w').write('two = 2\\n'); finish(said)")
    page = tab.open("ask")
    page.get_by_label("Task").fill("fix the exporter")
    page.get_by_text("May edit files").click()
    tab.press("Propose")

    page.get_by_role("button", name="Run with Claude Code").evaluate("button => button.click()")
    expect(page.locator("#confirm")).to_be_hidden()
    tab.press("Run with Claude Code")
    tab.sees("Let Claude Code edit files?")
    assert claude.starts == []
    tab.press("Allow writing")
    tab.sees("asks to use WebFetch")
    tab.press("Allow")
    tab.press("Review the changes")

    expect(page.locator(".line.removed span").first).to_have_text("one = 1")
    expect(page.locator(".line.added .t-mi")).to_have_text("2")
    tab.press("Apply to my files")
    tab.sees("These changes were applied")
    assert ((waggle.project / "a.py").read_text(), waggle.json("runs", "show")["result"]) == ("two = 2\n", "allow")

    page.get_by_role("link", name="Transcript").click()
    tab.press("Good")
    tab.sees("Undo")
    assert waggle.json("runs", "show")["rating"] == "good"
    assert waggle.json("runs", "rate", "bad")["rating"] == "bad"
    expect(page.locator("#rating")).to_contain_text("Bad")


def test_memory_is_written_found_edited_classified_and_forgotten(waggle, tab):
    waggle.remember("The invoice template is yellow")
    page = tab.open("memory", new=1)
    page.get_by_label("Text").fill("We deploy from main")
    tab.press("Remember")
    tab.sees("Where it has been sent")

    page.get_by_role("searchbox").press_sequentially("deploy")
    tab.misses("yellow")
    page.get_by_label("Text").fill("We deploy from tags")
    tab.press("Save as new version")
    expect(page.locator("#frames")).to_contain_text("We deploy from tags")
    page.get_by_label("Sensitivity").select_option("private")
    expect(page.locator("#frames .tag")).to_have_text("Private")

    tab.press("Forget")
    tab.press("Forget it")
    tab.misses("from tags")
    assert "We deploy from tags" not in contents(waggle)


def test_hooks_are_installed_only_after_their_diff_and_a_tool_is_launched(waggle, claude, tab):
    script(waggle.bin / "cursor", '[ "$1" = --version ] && echo 2.0.0 || exec sleep 600')
    settings = waggle.home / ".claude/settings.json"
    page = tab.open("tools")

    tab.press("Install hooks in Claude Code")
    expect(page.get_by_role("group", name="The diff")).to_contain_text("UserPromptSubmit")
    assert not settings.exists()
    tab.press("Make this change")
    expect(page.get_by_role("link", name="Uninstall hooks in Claude Code")).to_be_visible()
    assert "UserPromptSubmit" in json.loads(settings.read_text())["hooks"]

    page.locator("#tool-cursor").get_by_role("button", name="Launch").click()
    tab.sees("Running")
    tab.press("Stop")
    tab.press("Stop it")
    tab.misses("Running")

    waggle("policy", "deny", "cursor")
    page.reload()
    page.locator("#tool-cursor").get_by_role("button", name="Launch").click()
    tab.sees("This workspace denies cursor")
    assert waggle.json("tools", "processes")["total"] == 0
    tab.press("Start it")
    tab.press("Stop")
    tab.press("Stop it")
    tab.misses("Running")


def test_a_tool_that_skips_untrusted_hooks_needs_the_persons_word(waggle, tab):
    script(waggle.bin / "codex", "echo codex-cli 0.177.4")
    page = tab.open("tools", tool="codex", what="hooks", action="install")
    tab.press("Make this change")
    expect(page.locator("input:invalid")).to_be_focused()

    page.get_by_label("to trust these hooks").check()
    tab.press("Make this change")
    tab.press("Verify")

    expect(page.locator(".toast.good")).to_be_visible()
    assert waggle.json("hooks", "verify", "codex")["trusted"] is True


def test_a_sub_agent_is_watched_and_its_run_cancelled_and_handed_over(waggle, claude, tab):
    with ChatModel() as model:
        waggle.configure(model.table(local=True))
        model.play(Call("spawn_agent", {"name": "counter", "role": "researcher", "task": "Count the hives"}))
        model.play_for("Count the hives", Hang())
        page = tab.open("room")
        waggle("run", "Do the chores", "--executor", "persona:planner", "--yes", "--detach")

        page.get_by_role("link", name="counter Running").click()
        page.get_by_text("1 tool call").click()
        tab.press("Cancel run")
        tab.sees("Cancelled")
        expect(page.locator(".calls")).to_be_visible()

        page.get_by_label("Executor").select_option("claude-code")
        tab.press("Hand over")
        tab.sees("Run with Claude Code")


def test_a_long_transcript_is_read_a_page_at_a_time(waggle, claude, tab):
    claude.behave("for n in range(200): say(f'Step {n}.')\nawait_file('go')\nfinish()")
    run = start(waggle, "count")
    eventually(lambda: "Step 199." in waggle.api.get(f"/api/runs/{run['id']}/events?wait=false").text)
    page = tab.open("run", id=run["id"])
    first = page.locator(".passage").first.text_content()

    (waggle.root / "go").touch()
    tab.sees("Completed")
    assert page.locator(".passage").first.text_content() == first
    page.get_by_role("link", name="earlier events").click()
    tab.sees("Step 0.")
    tab.misses(first.strip())


def test_the_feed_outlives_the_sidecar_and_the_login_and_steals_nothing(waggle, tab):
    signal(waggle, "broadcast", "discovery", topic="cache one")
    signal(waggle, "broadcast", "discovery", topic="cache on fire", priority="critical")
    page = tab.open("activity", category="discovery")
    tab.misses("on fire")
    page.keyboard.press("/")
    page.keyboard.type("cach")
    signal(waggle, "broadcast", "discovery", topic="cache two")
    tab.sees("cache two")
    page.keyboard.type("e")
    expect(page.get_by_role("searchbox")).to_have_value("cache")
    tab.press("Acknowledge")
    expect(page.locator(".row.read")).to_contain_text("cache two")

    waggle.env["WAGGLE_PORT"] = str(waggle.api.base_url.port)
    waggle.kill_sidecar(signals.SIGTERM)
    tab.sees("Waggle is not answering")
    (waggle.waggle_home / "token").unlink()
    signal(waggle, "broadcast", "discovery", topic="cache three")
    tab.sees("Your login has expired")
    Tab(page.context, waggle).open("home")

    page.get_by_role("link", name="cache three").click()
    expect(page.locator(".panel pre")).to_contain_text('"subtype": "discovery"')
    expect(page.locator(".banner:visible")).to_have_count(0)
    assert [entry["acknowledged"] for entry in waggle.feed("waggle-dance:discovery")] == [False, True, False]


def test_many_tabs_stay_live_when_the_one_with_the_stream_closes(waggle, tab):
    tabs = [Tab(tab.page.context, waggle) for _ in range(8)]
    for each in tabs:
        each.open("activity")
    tabs.pop(0).page.close()

    signal(waggle, "broadcast", "discovery", topic="seen everywhere")

    for each in tabs:
        each.sees("seen everywhere")


def test_a_stranger_is_told_how_to_log_in_and_the_owner_opens_a_folder(waggle, tab):
    page = tab.page
    page.goto(tab.address("home") + "#code=spent")
    tab.sees("Log in from your terminal")
    page.goto(tab.link())
    page.get_by_label("Workspace: project").click()
    tab.press("Open another folder")
    assert tab.serious_findings() == []

    page.get_by_label("Folder").fill(str(waggle.repository("other")))
    tab.press("Open")

    expect(page).to_have_title("Home · other · Waggle")


def test_a_task_can_go_without_memory(waggle, claude, tab):
    waggle.remember("The login test flakes since the zeppelin upgrade")
    page = tab.open("ask", q="why does the login test flake?")
    page.get_by_text("No memory").click()
    tab.press("Propose")
    tab.sees("Sending 0 workspace memories")

    proposal = waggle.propose("why does the login test flake?", preferredExecutorId="claude-code")
    tab.open("ask", proposal=proposal["routeDecisionId"])
    tab.sees("zeppelin")
    tab.press("Run without memory")
    tab.sees("Completed")
    assert "zeppelin" not in claude.starts[0]["message"]


def test_a_failed_check_and_a_limit_each_offer_the_next_step(waggle, claude, tab):
    waggle.commit("Start")
    claude.behave("open('a.txt', 'w').write('a'); finish()")
    checked = waggle.wait_for(start(waggle, "write a", access="workspace-write", verify="echo two errors; exit 1"))
    tab.open("run", id=checked["id"])
    tab.sees("Verifier failed")
    tab.press("Review the changes")
    tab.press("Apply to my files")
    tab.sees("failed their check")
    tab.press("Not now")
    tab.press("Discard")
    tab.press("Discard them")
    tab.sees("These changes were discarded")
    assert not (waggle.project / "a.txt").exists()

    claude.behave("hit_limit(time.time() + 3600)")
    page = tab.open("run", id=waggle.wait_for(start(waggle, "explain a"))["id"])
    page.get_by_role("button", name="Wait until").click()
    tab.sees("It goes on by itself")
    tab.open("ask", proposal=waggle.propose("fix b", access="workspace-write")["routeDecisionId"])
    tab.sees("No executor can take this task")
    tab.open("home")
    tab.press("Reset")
    expect(page.locator("#executor-claude-code")).to_contain_text("Ready")


def test_the_queues_and_schedules_are_worked_through(waggle, claude, tab):
    set_scene(waggle, claude)
    page = tab.open("memory", tab="conflicts")
    tab.press("Keep this")
    tab.sees("No conflicts")
    tab.press("Skills")
    tab.press("Approve")
    tab.press("Install in Claude Code")
    tab.sees("Remove from Claude Code")

    tab.open("room")
    tab.press("Cancel")
    tab.sees("Cancelled")
    tab.press("Run now")
    expect(page.locator(".tick")).to_have_count(1)
    tab.press("Pause")
    tab.sees("Paused")

    waggle("propose", "why is the export slow?", "--executor", "claude-code", env={"CLAUDECODE": "1"})
    page.keyboard.type("gh")
    page.get_by_role("link", name="proposes a run").click()
    tab.sees("Asked for by claude-code")
    tab.press("Dismiss")
    page.get_by_label("Task").wait_for()
    page.go_back()
    tab.sees("already rejected")


def test_hostile_text_stays_text(waggle, claude, tab):
    waggle.commit("Start")
    claude.behave(f"open('<b id=planted>.html', 'w').write({HOSTILE!r}); finish({HOSTILE!r})")
    frame_id = waggle.remember(f"</textarea>{HOSTILE}")
    run = waggle.wait_for(start(waggle, HOSTILE, access="workspace-write"))
    proposal = waggle.propose(HOSTILE)["routeDecisionId"]
    screens = [("home", {}), ("ask", {"proposal": proposal}), ("activity", {}), ("memory", {"frame": frame_id})]

    for name, query in [*screens, ("run", {"id": run["id"], "tab": "changes"}), ("run", {"id": run["id"]})]:
        page = tab.open(name, **query)
        tab.sees("<script>window.owned=1</script>")
        expect(page.locator("#app main :is(script, img, #planted)")).to_have_count(0)
    links = page.locator(".prose a").evaluate_all("links => links.map(link => link.href)")
    assert links == ["https://evil.example/b", "https://docs.example/"]


def test_the_keyboard_reaches_screens_and_rules(waggle, tab):
    page = tab.open("home")
    page.keyboard.press("Control+k")
    page.keyboard.type("priv\n")
    page.locator("#destination-openai").get_by_role("button", name="Deny").press("Enter")
    tab.sees("Gets nothing")
    page.get_by_label("Send personal notes").press("Space")
    eventually(lambda: waggle.api.get(f"/api/workspaces/{waggle.workspace_id}/policy").json()["personal"])

    page.keyboard.press("Escape")
    page.keyboard.type("gr")
    tab.sees("Nothing is scheduled")
    page.go_back()
    tab.sees("Gets nothing")


def test_every_screen_is_accessible_in_both_themes_and_fits_a_phone(waggle, claude, tab):
    findings = []
    for name, query in set_scene(waggle, claude):
        page = tab.open(name, **query)
        for theme, width in (("light", 1280), ("dark", 390)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 860})
            findings += [(name, theme, *each) for each in tab.serious_findings()]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
    assert findings == []


def test_home_sets_apart_what_ended_since_the_last_visit_and_asks_about_what_was_cut_off(waggle, claude, tab):
    waggle("run", "fix the exporter", "--yes")
    page = tab.open("home")
    expect(page.locator("#away")).to_have_count(0)
    page.goto("about:blank")
    claude.behave("hit_limit()")
    waggle("run", "fix the importer", "--yes", expect=1)

    page.clock.set_fixed_time(time.time() + 3600)
    tab.open("home")

    expect(page.locator("#away-runs .clip")).to_have_text(["fix the importer"])
    expect(page.locator("#recent-runs .clip")).to_have_text(["fix the exporter"])
    expect(page.locator("#needs")).to_contain_text("claude-code hit its limit")
