"""The charts, and the evidence on a proposal."""

from playwright.sync_api import expect

from support.outcomes import add_past, rated
from support.scene import start
from waggle.executor import Usage

TASK = "fix the billing export"


def test_results_are_charted_and_explain_a_proposal(waggle, claude, tab):
    waggle.configure('[models.default]\nbase_url = "http://127.0.0.1:9/v1"\nmodel = "m"\n')
    page = tab.open("stats")
    tab.sees("No results yet")
    run = waggle.wait_for(start(waggle, TASK))
    usage = Usage(input_tokens=12_000, output_tokens=500)
    add_past(waggle, run, rated("claude-code", 20, 20, seconds=80) + rated("persona:coder", 36, 4, usage=usage))
    add_past(waggle, run, [*rated("codex", 3, 1), {"executor_id": "hermes", "status": "cancelled"}])

    tab.press("30 days")
    coder = page.get_by_role("row").filter(has_text="persona:coder")
    for text in ("36 of 40 good", "30.0 s", "12.5k", "In all 480k in, 20k out"):
        expect(coder).to_contain_text(text)
    expect(coder.get_by_role("img")).to_have_count(3)
    expect(page.get_by_role("row").filter(has_text="codex")).to_contain_text("26 short of 30")
    for theme, width in (("dark", 390), ("light", 1280)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 860})
        assert tab.serious_findings() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    tab.open("ask", proposal=waggle.propose(TASK)["routeDecisionId"])
    tab.sees("Results put it ahead of Claude Code")
    expect(page.locator("#score-claude-code")).to_contain_text("Results: 20 of 40 good")
    tab.open("run", id=run["id"])
    tab.press("Bad")
    tab.sees("Bad coding work")
