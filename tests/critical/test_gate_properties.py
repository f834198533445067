"""The gate over every label and policy, and over text that hides a secret."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.components import ROOT
from waggle.egress.gate import MAX_SENT_CHARS, Audience, Gate, refusal
from waggle.egress.policy import Policy, TeamLimits
from waggle.memory.frames import Frame
from waggle.scan.secrets import Redactor
from waggle.wire import now

TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"
destinations = st.sampled_from(["anthropic", "openai", "local", "team", "unknown"])
names = st.lists(destinations, max_size=2).map(tuple)
limits = st.builds(
    TeamLimits,
    denied=names,
    only=st.none() | names,
    confidential=st.none() | names,
    personal=st.booleans(),
    excerpts=st.booleans(),
)
policies = st.builds(Policy, allowed=names, denied=names, personal=st.booleans(), excerpts=st.booleans())
tightenings = st.one_of(
    limits.map(lambda team: {"team": team}),
    names.map(lambda denied: {"denied_by_repository": denied}),
    st.sampled_from([{"problem": "it is broken"}, {"allowed": ()}, {"personal": False}, {"excerpts": False}]),
)


def frame(**labels):
    plain = {"id": "1", "workspace_id": "ours", "content": "text", "kind": "fact", "origin": "user", "source": "user"}
    return Frame(**plain | {"sensitivity": "normal", "created_at": now()} | labels)


frames = st.builds(
    frame,
    id=st.uuids().map(str),
    kind=st.sampled_from(["fact", "excerpt"]),
    sensitivity=st.sampled_from(["normal", "confidential", "private"]),
    personal=st.booleans(),
    reviewed=st.sampled_from([True, True, True, False]),
    destination=st.none() | destinations,
)


@pytest.fixture(scope="module")
def gate():
    return Gate(Redactor(ROOT / "rules"), receipts=None)  # Screening writes none.


@settings(max_examples=200)
@given(frames, destinations, policies, tightenings)
def test_no_added_restriction_lets_more_through(frame, destination, policy, tightening):
    if refusal(frame, Audience("ours", destination, policy.model_copy(update=tightening))) is None:
        assert refusal(frame, Audience("ours", destination, policy)) is None


@settings(max_examples=200)
@given(frames, destinations, limits)
def test_no_member_can_allow_what_the_team_denies(frame, destination, team):
    loosest = Policy(allowed=(destination,), personal=True, excerpts=True, team=team)

    if refusal(frame, Audience("ours", destination, loosest)) is None:
        assert frame.reviewed and destination not in team.denied
        assert team.only is None or destination in (*team.only, "local", "team")
        assert (
            frame.sensitivity == "normal" or team.confidential is None or destination in (*team.confidential, "local")
        )
        assert team.personal or not frame.personal
        assert team.excerpts or frame.kind != "excerpt" or frame.destination == destination


@given(st.lists(frames, max_size=6), destinations, policies, st.integers(0, 6))
def test_a_frame_is_judged_the_same_in_any_company(gate, several, destination, policy, limit):
    audience = Audience("ours", destination, policy)
    alone = [passed for each in several for passed in gate.screen([each], audience, 1).passed]

    assert gate.screen(several, audience, limit).passed == alone[:limit]


@given(
    st.sampled_from([TOKEN, "ada.lovelace@example.com"]),
    st.sampled_from(["content", "title"]),
    st.integers(0, 9) | st.integers(MAX_SENT_CHARS - 45, MAX_SENT_CHARS),
    st.sampled_from([" {} ", '"{}"', "\n{}\r\n", "key={};", "({})", "`{}`"]),
)
def test_no_secret_or_address_leaves_wherever_it_stands(gate, hidden, field, offset, setting):
    text = ("word " * MAX_SENT_CHARS)[:offset] + " " + setting.format(hidden) + " and more" * 9

    (passed,) = gate.screen([frame(**{field: text})], Audience("ours", "openai", Policy()), 1).passed

    assert hidden[:12] not in getattr(passed, field)
