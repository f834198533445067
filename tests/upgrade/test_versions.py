"""What any version has stored opens whole. `keep_version.py` made these."""

import json
import lzma
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.postgres import Postgres, programs
from support.teams import REPOSITORY, Hub
from support.user import eventually

each_version = pytest.mark.parametrize(
    "kept", sorted(Path(__file__).with_name("versions").iterdir()), ids=lambda path: path.name
)
NOT_STORED = {"usedToday", "low", "high"}
"""They follow today's date. The bounds of a success rate widen as its labels age."""


def read(kept, name):
    return lzma.decompress((kept / f"{name}.xz").read_bytes())


def objects(text):
    """Of JSON, JSON Lines or server-sent events."""
    return [json.loads(line) for line in re.findall(r"^(?:data: )?(\{.*)", text, re.M)]


def assert_holds(old, new, where):
    """A later version may add fields, and nothing else."""
    if isinstance(old, dict):
        for name in old.keys() - NOT_STORED:
            assert_holds(old[name], new[name], f"{where}.{name}")
    elif isinstance(old, list) and where.endswith(".access"):  # a set
        assert sorted(new) == sorted(old), where
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for number, (before, after) in enumerate(zip(old, new, strict=True)):
            assert_holds(before, after, f"{where}[{number}]")
    else:
        assert new == old, where


@each_version
def test_a_store_gives_back_all_that_it_held(waggle, kept):
    answers = json.loads(read(kept, "answers.json"))
    waggle.configure("[retention]\nrun_log_days = inf\nreceipt_text_days = inf")
    (waggle.waggle_home / "waggle.db").write_bytes(read(kept, "waggle.db"))

    for path, text in answers["sidecar"].items():
        assert objects(text), path
        assert_holds(objects(text), objects(waggle.api.get(path).text), path)

    assert_holds(answers["team"], waggle.api.get("/api/team").json()["standing"], "team")
    named = {"WAGGLE_WORKSPACE_ID": next(iter(answers["sidecar"])).split("/")[3]}
    for query, found in {"発注書": "毎月", "exported": "every night", "fridays": "Never deploy on Fridays"}.items():
        assert found in waggle.recall(query, env=named)[0]
    waggle.remember("Written after the upgrade", env=named)
    assert waggle.recall("upgrade", env=named) == ["Written after the upgrade"]


@pytest.mark.real
@each_version
def test_a_hubs_database_gives_back_all_that_it_held(crowd, tmp_path, request, kept):
    answers, postgres = json.loads(read(kept, "answers.json")), Postgres(tmp_path, "fsync=off")
    request.addfinalizer(postgres.stop)
    restore = [programs() / "psql", "--set=ON_ERROR_STOP=1", "--quiet", postgres.url]
    subprocess.run(restore, input=read(kept, "hub.sql"), env={}, check=True, capture_output=True)
    hub = Hub(postgres, tmp_path)
    request.addfinalizer(lambda: hub.kill(signal.SIGTERM))
    cy = crowd.person("cy")

    cy.join(hub.ready().url, json.loads(hub.command("admin", answers["team"]["team"], "cy", "--json"))["code"])

    eventually(lambda: cy.team_notes() == ["Deploys happen on Thursdays", "The staging host is rebuilt nightly"])
    standing = cy.json("team")["standing"]
    assert (standing["policy"], list(standing["repositories"])) == (answers["team"]["policy"], [REPOSITORY])
    assert cy.json("team", "budget")["accounts"][0]["usd"] == 100
    assert [each["name"] for each in cy.json("team", "members")["members"]] == ["ana", "ben", "cy"]
    assert [each["result"] for each in cy.json("team", "queue")["tasks"]] == ["Done."]
    earlier_head = objects(answers["audit"])[-1]["head"]
    cy("team", "audit", "verify", "-", "--through", earlier_head, stdin=cy("team", "audit").stdout)
