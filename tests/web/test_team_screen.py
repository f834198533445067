"""The team's queue and notes in the page."""

import pytest

from support.tab import Tab
from support.user import eventually

pytestmark = pytest.mark.real


def test_a_note_is_shared_and_a_task_is_queued_and_retried(browser, crowd, hubs):
    ana, ben = crowd.team(hubs, "ana", "ben")
    ben.claude.behave("sys.exit('<b>It broke</b>')")
    ben("team", "runner", "on", "--yes")
    with browser.new_context(reduced_motion="reduce") as context:
        tab = Tab(context, ana)
        page = tab.open("memory", frame=ana.remember("The walrus is grey"))
        tab.press("Share with the team")
        eventually(lambda: ben.team_notes() == ["The walrus is grey"])
        ben.share("The heron is <i>tall</i>")

        tab.press("Team")
        tab.sees("The heron is <i>tall</i>")
        page.get_by_label("Task").fill("Explain the heron")
        tab.press("Queue it")
        tab.sees("<b>It broke</b>")
        ben.claude.behave("finish('It wades.')")
        tab.press("Run it again")
        tab.sees("It wades.")
        assert (tab.serious_findings(), tab.faults) == ([], [])
