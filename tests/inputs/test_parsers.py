"""Whatever a file holds, its parser gives something usable or a refusal, and what is well formed survives."""

import json
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support.damage import anything, damaged, mistyped
from waggle import jsonrpc
from waggle.agents.personas import read_persona
from waggle.config import Config, read_toml
from waggle.errors import BadInput
from waggle.memory import exporting
from waggle.memory.frames import Frame
from waggle.memory.skill_files import SkillFile, read_skill
from waggle.team import audit
from waggle.team.rules import TeamPolicy
from waggle.tools import find_tool
from waggle.tools.config_files import BadConfig
from waggle.tools.editing.document import Document
from waggle.tools.editing.json_format import JSON, JSON5
from waggle.tools.editing.toml_format import TOML
from waggle.tools.editing.yaml_format import YAML
from waggle.tools.transcripts import Session
from waggle.wire import holds_over, now, sha256
from waggle.workflows.graph import arrange
from waggle.workflows.template import Template, parse
from waggle.workflows.timing import Timing

STAMP = "2027-01-02T03:04:05Z"
CONFIG = '[runs]\nat_once = 4\n[models.a]\nprovider = "openai"\nmodel = "m"\n[agents]\nfetch_allow = ["a.example"]\n'
POLICY = '[[rules]]\nroles = ["member"]\ndeny = ["openai"]\npersonal = false\n'
PERSONA = "---\ndescription: Rhymes\ntools: [recall]\nmodel: quick\nfit:\n  writing: 0.9\n---\nRhyme.\n"
SKILL = "---\nname: release\ndescription: Cuts a release\nallowed-tools: Bash\n---\nRun !`make` first.\n"
WORKFLOW = {
    "name": "ship",
    "inputs": {"goal": "it"},
    "steps": [
        {"name": "plan", "task": "Plan {{goal}}", "maxTurns": 5, "tools": ["recall"]},
        {"name": "build", "task": "Build", "dependsOn": ["plan"], "access": "workspace-write"},
    ],
}
SAID = {"role": "user", "content": [{"type": "text", "text": "Hello"}], "model": "m"}
ITEM = {"type": "item_completed", "item": {"type": "UserMessage", "content": SAID["content"]}}
TRANSCRIPTS = {
    "claude-code": [{"type": "user", "message": SAID, "sessionId": "s", "cwd": "/srv"}],
    "codex": [{"type": "session_meta", "payload": {"id": "s", "cwd": "/srv"}}, {"type": "event_msg", "payload": ITEM}],
    "cursor": [{"role": "user", "message": SAID}],
    "openclaw": [{"type": "session", "id": "s", "cwd": "/srv"}, {"type": "message", "message": SAID}],
}
MS = 1_780_000_000_000
DATABASES = {
    "hermes": {
        "sessions": {"id": "s", "source": "cli", "started_at": MS / 1000, "cwd": "/srv", "model": "m"},
        "messages": {"id": 1, "session_id": "s", "role": "user", "content": "Hello", "timestamp": MS / 1000},
    },
    "opencode": {
        "session": {"id": "s", "directory": "/srv", "parent_id": None, "time_created": MS},
        "message": {"id": "m", "session_id": "s", "time_created": MS, "time_updated": MS, "data": SAID},
        "part": {"id": "p", "session_id": "s", "message_id": "m", "data": SAID["content"][0]},
    },
    "openclaw": {
        "session_windows": {"session_id": "s", "session_key": "agent:main", "created_at": MS, "updated_at": MS},
        "transcript_events": {
            "session_id": "s",
            "seq": 1,
            "event_json": {"type": "message", "message": SAID, "timestamp": STAMP},
            "event_zstd": None,
        },
    },
    "cursor": {
        "cursorDiskKV": {
            "key": "composerData:s",
            "value": {"createdAt": MS, "workspaceId": "w", "conversation": [{"type": 1, "text": "Hello"}]},
        }
    },
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers") / "file"


@given(st.recursive(st.text('a",[{\\') | st.none(), lambda inner: st.lists(inner, min_size=1)), st.booleans())
def test_values_are_counted_as_a_parser_would_count_them(value, spread):
    def count(each):
        return len(each) + sum(map(count, each)) if isinstance(each, list) else 0

    text = json.dumps([value], indent=2 if spread else None).encode()

    assert holds_over(text, count([value]) - 1) and not holds_over(text, count([value]))


@pytest.mark.parametrize(("text", "schema"), [(CONFIG, Config), (POLICY, TeamPolicy)], ids=["config", "policy"])
@given(data=st.data())
def test_a_mistyped_toml_file_is_read_or_refused(file, text, schema, data):
    file.write_bytes(data.draw(mistyped(text)).encode())
    with suppress(BadInput):
        assert read_toml(file, schema).model_dump_json()


@pytest.mark.parametrize("name", ["openai, anthropic", "open\\u0000ai"])
def test_a_rule_that_could_match_no_destination_is_refused(file, name):
    file.write_text(f'[[rules]]\ndeny = ["{name}"]')
    with pytest.raises(BadInput, match=r"rules\.0\.deny\.0"):
        read_toml(file, TeamPolicy)


def test_settings_take_any_case_and_a_pasted_space_is_named(file):
    file.write_text('[Runs]\nunanswered_approvals = "Hold"')
    assert read_toml(file, Config).runs.unanswered_approvals == "hold"
    file.write_text("[runs]\nat_once =\xa04")
    with pytest.raises(BadInput, match="line 2 has a no-break space"):
        read_toml(file, Config)


@given(mistyped(yaml.safe_dump(WORKFLOW)) | mistyped(json.dumps(WORKFLOW)) | damaged(WORKFLOW).map(json.dumps))
def test_a_mistyped_workflow_is_refused_or_can_be_stored_and_ordered(text):
    with suppress(BadInput):
        template = parse(text, "flow")
        assert Template.model_validate_json(template.model_dump_json()) == template
        order = list(nodes := arrange(template.filled({}).steps))
        assert all(order.index(each) < order.index(name) for name in order for each in nodes[name].depends_on)


@given(
    st.lists(
        st.sampled_from(
            ["*", "0", "1", "31", "*/0", "*/7", "5-1", "1,2", "L", "LW", "5L", "1#5", "feb", "mon", "²", "-"]
        ),
        min_size=4,
        max_size=7,
    ).map(" ".join)
    | mistyped("*/5 0-3 1,15 * mon")
)
def test_a_cron_expression_is_refused_or_has_words_and_rising_ticks(cron):
    with suppress(BadInput):
        timing, start = Timing.checked(cron, "UTC"), now()
        ticks = [start, *islice(timing.after(start), 3)]
        assert timing.in_words() and len(ticks) > 1 and ticks == sorted(set(ticks))


@given(mistyped(PERSONA))
def test_a_mistyped_persona_has_instructions_or_a_problem(file, text):
    file.write_bytes(text.encode())

    persona = read_persona(file, frozenset({"recall", "read_file", "list_files", "search_files"}))

    assert bool(persona.instructions) != bool(persona.problem)
    assert persona.traits.model_dump_json()


@pytest.mark.parametrize("again", ["tools", "Tools"])
def test_a_persona_cannot_name_its_tools_twice(file, again):
    file.write_text(f"---\ntools: [recall]\n{again}: [shell]\n---\nGo.")
    assert "given twice" in read_persona(file, frozenset({"recall", "shell"})).problem


@given(mistyped(SKILL) | st.text())
def test_any_text_becomes_a_skill_that_grants_and_runs_nothing(text):
    skill = read_skill(text, "Fallback")

    front_matter = yaml.load(str(skill).split("\n---\n")[0].encode(), yaml.BaseLoader)

    assert front_matter == {"name": skill.name, "description": skill.description}
    assert "!`" not in skill.body and Path(skill.name).name == skill.name
    assert read_skill(str(skill), "Other") == skill


@pytest.mark.parametrize(
    "front_matter",
    [
        "name: release\ndescription: >-\n  Use when:\n  it ships",
        'Name: Release\rdescription: "Use when: it ships"  # why',
        "name: release\ndescription: Use when: it ships\nmetadata:\n  name: other",
    ],
)
def test_skills_as_agents_write_them(front_matter):
    assert read_skill(f"---\n{front_matter}\n---\nTag it.", "x") == SkillFile(
        "release", "Use when: it ships", "Tag it."
    )


@pytest.mark.parametrize(
    ("form", "text"),
    [(JSON, json.dumps(WORKFLOW)), (JSON5, f"// a\n{WORKFLOW}"), (YAML, yaml.safe_dump(WORKFLOW)), (TOML, CONFIG)],
    ids=["json", "json5", "yaml", "toml"],
)
@given(data=st.data())
def test_a_tools_mistyped_file_is_refused_or_keeps_all_that_it_held(form, text, data):
    with suppress(BadConfig):
        document = Document(Path("config"), form, data.draw(mistyped(text)).encode())
        before = document.data
        document.set(("servers", "waggle"), {"args": ["mcp"]})
        assert form.parse(document.content.decode("utf-8-sig")) == before | {"servers": {"waggle": {"args": ["mcp"]}}}


def check_storable(turns):
    for turn in filter(None, turns):
        assert f"{turn.text}{turn.session_id}{turn.route}".encode() and turn.text.strip() and turn.at.tzinfo
        assert turn.cwd is None or turn.cwd.is_absolute()


@pytest.mark.parametrize("tool_id", TRANSCRIPTS)
@given(data=st.data())
def test_a_damaged_line_of_a_transcript_costs_only_itself(tool_id, data):
    rows = [row | {"timestamp": STAMP} for row in TRANSCRIPTS[tool_id]]
    bad = data.draw(st.sampled_from(rows).flatmap(lambda row: damaged(row).map(json.dumps) | mistyped(json.dumps(row))))
    session, parse_line = Session("s", at=now()), find_tool(tool_id).transcripts.parse_line

    turns = [parse_line(line.encode(), session) for line in (bad, *map(json.dumps, rows))]

    check_storable(turns)
    assert turns[-1].text == "Hello"


def turns_in(tool_id, tables):
    def stored(value):
        is_plain = value is None or type(value) is float or (type(value) is int and value < 2**63)
        return value if is_plain or (isinstance(value, str) and value.isascii()) else json.dumps(value)

    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        for name, row in tables.items():
            db.execute(f"CREATE TABLE {name} ({', '.join(row)})")
            db.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", list(map(stored, row.values())))
        conversations = find_tool(tool_id).history.database.conversations(db, Path("/nowhere/a/state.db"))
        return [turn for conversation in conversations for turn in conversation.turns()]


@pytest.mark.parametrize("tool_id", DATABASES)
@settings(max_examples=15)
@given(data=st.data())
def test_a_damaged_value_in_a_tools_database_does_not_stop_the_reading(tool_id, data):
    tables = DATABASES[tool_id]

    assert [turn.text for turn in turns_in(tool_id, tables)] == ["Hello"]
    for name, row in tables.items():
        for column, good in row.items():
            for value in (None, 7, data.draw(damaged(good))):
                check_storable(turns_in(tool_id, tables | {name: row | {column: value}}))


PIECES = ["```", "```text\n", "\n", "\r\n", "\u2028", "<!-- waggle ", " -->", "# Waggle export\n", '"', "\0", "é"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: "".join([*pieces, "."]))


def exported(form, contents):
    labels = {"workspace_id": "w", "kind": "fact", "origin": "user", "sensitivity": "private"}
    at, write = datetime(2026, 1, 2, tzinfo=UTC), exporting._as_markdown if form == "markdown" else exporting._as_line
    frames = [Frame(id="0" * 16, content=text, source=text, created_at=at, **labels) for text in contents]
    return "".join(write(frame, exporting._fields(frame, None)) for frame in frames)


def read_back(form, text):
    return list(exporting.read_back((line + b"\n" for line in text.encode().split(b"\n")), form))


@pytest.mark.parametrize("form", ["jsonl", "markdown"])
@given(contents=st.lists(texts, max_size=3), data=st.data())
def test_an_export_reads_back_whole_and_damage_never_lowers_a_sensitivity(form, contents, data):
    text = exported(form, contents)

    assert [(frame.content, frame.source) for frame in read_back(form, text)] == [(each, each) for each in contents]
    for frame in filter(None, read_back(form, data.draw(mistyped(text)))):
        assert frame.sensitivity == "private" and frame.model_dump_json()


@given(st.data())
def test_an_audit_export_passes_only_with_every_record_as_it_was(data):
    link, lines = "", []
    for number in (1, 2, 3):
        record = {"type": "receipt", "machineId": "m", "number": number}
        lines.append({"record": record, "link": (link := sha256(link + audit.canonical(record)))})
    lines.append({"count": 3, "head": link})
    text = "\n".join(map(json.dumps, lines))
    changed = data.draw(mistyped(text) | st.permutations(text.split("\n")).map("\n".join))

    verdict = audit.verify(kept := changed.encode().split(b"\n"))

    assert audit.verify(text.encode().split(b"\n")).ok
    if verdict.ok:
        assert [json.loads(line) for line in kept if line.strip()] == lines


@given(st.binary() | (anything | damaged({"id": 1, "method": "ping", "params": {}})).map(json.dumps).map(str.encode))
def test_json_rpc_is_a_message_that_can_be_acted_on_or_a_fault(data):
    try:
        message = jsonrpc.parse(data)
    except jsonrpc.Fault as fault:
        message = fault.reply
    if "method" in message:
        assert isinstance(message["method"], str) and isinstance(message.get("params") or {}, dict)
    assert type(message.get("id")) in (int, str, type(None))
