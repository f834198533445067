import csv
import io
import sqlite3
from contextlib import closing

import pytest

from support.hooked import HookedSession


@pytest.fixture
def sent(waggle, claude, session):
    """One note went to Anthropic in a brief; another went to both vendors through hooks."""
    briefed = waggle.remember("The exporter is slow")
    run = waggle.json("run", "fix the exporter", "--yes")
    rule = waggle.remember("Never force-push", "--kind", "constraint")
    session.start()
    HookedSession(waggle, "codex").start()
    return briefed, run, rule


def test_receipts_say_what_a_vendor_got_and_who_got_a_memory(waggle, sent):
    briefed, run, rule = sent

    def listed(*options):
        receipts = waggle.json("receipts", *options)["receipts"]
        return [(each["destination"], each["frameIds"], each["runId"]) for each in receipts]

    assert listed("--to", "OpenAI") == [("openai", [rule], None)]
    assert listed("--frame", briefed[:8]) == [("anthropic", [briefed], run["id"])]
    assert (len(listed()), listed("--since", "2999-01-01")) == (3, [])
    assert f"brief of run {run['id'][:8]}" in waggle("receipts").stdout


def test_the_csv_is_safe_in_a_spreadsheet(waggle, claude):
    formula = '=HYPERLINK("x", "naïve")\nsecond, line'
    waggle.remember(formula)
    waggle.recall("hyperlink", env={"CLAUDECODE": "1"})

    exported = waggle("receipts", "--csv").stdout

    (row,) = csv.DictReader(io.StringIO(exported.removeprefix("\ufeff")))
    assert (row["destination"], row["text"]) == ("anthropic", f"'{formula}")


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE receipts SET destination = 'local' WHERE seq = 2",
        "UPDATE receipts SET text = 'something else' WHERE seq = 1",
        "DELETE FROM receipts WHERE seq = 1",
        "DELETE FROM receipts WHERE seq = 3",
    ],
)
def test_verify_notices_a_changed_or_removed_receipt(waggle, sent, tampering):
    assert waggle.json("receipts", "verify")["count"] == 3
    with closing(sqlite3.connect(waggle.waggle_home / "waggle.db")) as db, db:
        db.execute(tampering)
    assert waggle.json("receipts", "verify", expect=1)["problem"]
