"""The editors change one value and no other byte, and taking an edit back is the identity."""

import json
from functools import partial
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support.histories import write
from waggle.errors import Conflict
from waggle.settings import Home
from waggle.tools.config_files import BadConfig
from waggle.tools.editing.document import Document
from waggle.tools.editing.installation import Installation
from waggle.tools.editing.json_format import JSON, JSON5
from waggle.tools.editing.toml_format import TOML
from waggle.tools.editing.yaml_format import YAML
from waggle.tools.hook_commands import HookCommands
from waggle.tools.mcp_commands import McpCommands

OURS = {"command": '/it\'s a "venv"/bin/python # é', "args": ["mcp"], "env": {"A": "1"}}

words = st.text("ab #:,'\"{}[]/*\\=-é\n", max_size=6)
names = st.text("abc .#é", min_size=1, max_size=3)
values = st.recursive(
    words | st.booleans() | st.integers(0, 99),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
tables = st.dictionaries(names, values, max_size=3)
configs = st.builds(
    lambda first, ours, last: first | ours | last,
    tables,
    st.fixed_dictionaries(
        {},
        optional={
            "hooks": st.fixed_dictionaries({}, optional={"Stop": st.lists(values, max_size=2), "other": values}),
            "servers": tables,
        },
    ),
    st.dictionaries(st.just("z"), values),
)


def as_json(draw, data):
    return json.dumps(data, indent=draw(st.sampled_from([None, 2, 4, "\t"])), ensure_ascii=False) + "\n"


def as_json5(draw, data):
    comma, comment = draw(st.sampled_from(["", ","])), draw(st.sampled_from(["", " // a, ]", " /* } */"]))

    def write(value, indent):
        if not value or not isinstance(value, dict | list):
            return repr(value) if isinstance(value, str) else json.dumps(value)
        inner = indent + "  "
        if isinstance(value, list):
            brackets, members = "[]", [write(item, inner) for item in value]
        else:
            labels = [key if key.isalpha() else repr(key) for key in value]
            brackets, members = "{}", [f"{a}: {write(b, inner)}" for a, b in zip(labels, value.values(), strict=True)]
        if draw(st.booleans()):
            return brackets[0] + ", ".join(members) + comma + brackets[1]
        body = f",{comment}\n{inner}".join(members)
        return f"{brackets[0]}\n{inner}{body}{comma}{comment}\n{indent}{brackets[1]}"

    return f"// mine\n{write(data, '')}\n"


def as_yaml(draw, data):
    style = {"indent": draw(st.sampled_from([2, 4])), "default_flow_style": draw(st.sampled_from([False, None, True]))}
    text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, explicit_start=draw(st.booleans()), **style)
    return f"# mine\n{text}{draw(st.sampled_from(['', '# the end']))}\n"


def as_toml(draw, data):
    def inline(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key(a)} = {inline(b)}" for a, b in value.items()) + " }" if value else "{}"
        return (
            f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)
        )

    def key(name):
        return name if name.isascii() and name.isalpha() else inline(name)

    top, sections = [], []
    for name, value in data.items():
        style = draw(st.sampled_from(["header", "dotted", "inline"])) if value and isinstance(value, dict) else "inline"
        members = [] if style == "inline" else [f"{key(a)} = {inline(b)}  # [why]" for a, b in value.items()]
        if style == "header":
            sections += ["", f"[{key(name)}] # mine", *members]
        else:
            top += [f"{key(name)}.{member}" for member in members] or [f"{key(name)} = {inline(value)}"]
    return "\n".join(["# mine", *top, *sections, ""])


FORMATS = {"json": (JSON, as_json), "json5": (JSON5, as_json5), "yaml": (YAML, as_yaml), "toml": (TOML, as_toml)}


def saved(draw, name, contents=configs):
    text = FORMATS[name][1](draw, draw(contents))
    text = text.removesuffix(draw(st.sampled_from(["", "\n"]))).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return (draw(st.sampled_from(["", "\ufeff"])) + text).encode()


def edited(form, content, *edits, original=None):
    document = Document(Path("config"), form, content, original)
    for edit in edits:
        edit(document)
    return document


def add(document):
    document.set(("servers", "waggle"), OURS)
    document.append(("hooks", "Stop"), OURS)


def remove(document):
    document.discard(("hooks", "Stop"), lambda item: item == OURS)
    if "waggle" in document.table("servers"):
        document.remove(("servers", "waggle"))


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=150)
@given(data=st.data())
def test_removing_what_was_added_is_the_identity(name, data):
    form, original = FORMATS[name][0], saved(data.draw, name)

    installed = edited(form, original, add).content

    found = edited(form, installed).data
    assert (found["servers"]["waggle"], found["hooks"]["Stop"][-1]) == (OURS, OURS)
    assert installed.count(b"\r\n") in (0, installed.count(b"\n"))
    assert edited(form, installed, remove, original=original).content == original


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=100)
@given(data=st.data(), value=values, place=st.sampled_from([("later",), ("servers", "later"), ("hooks", "later")]))
def test_an_edit_in_between_is_all_that_remains(name, data, value, place):
    form, original = FORMATS[name][0], saved(data.draw, name)

    def theirs(document):
        document.set(place, value)
        document.append(("hooks", "Stop"), "theirs")

    left = edited(form, edited(form, original, add, theirs).content, remove, original=original)

    assert left.data == edited(form, original, theirs).data
    assert left.content.count(b"mine") == original.count(b"mine")
    assert b"waggle" not in left.content


@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=50)
@given(data=st.data())
def test_uninstalling_after_a_hand_edit_gives_the_original_with_that_edit(name, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    form, path, original = FORMATS[name][0], folder / "config", saved(data.draw, name)
    installation = Installation(Home(folder / "home"), "tool", "feature")
    path.write_bytes(original)

    def by_hand(content):
        return content.replace(b"mine", b"still mine") + data.draw(st.shared(st.sampled_from([b"", b"\n"]), key="end"))

    installation.install(
        lambda files: add(files.open(path, form)), lambda files: remove(files.open(path, form))
    ).apply()
    path.write_bytes(by_hand(path.read_bytes()))
    installation.uninstall(lambda files: remove(files.open(path, form))).apply()

    assert path.read_bytes() == by_hand(original)
    assert [each for each in folder.rglob("*") if each.is_file()] == [path]


@pytest.mark.parametrize(
    ("form", "before", "after"),
    [
        (JSON, '{\n\t"hooks": {}\n}', '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t"x"\n\t\t]\n\t}\n}'),
        (JSON5, "{hooks: {Stop: [\n 1, // one\n]}}", '{hooks: {Stop: [\n 1, // one\n "x",\n]}}'),
        (YAML, "hooks: {}  # none\nb: 1\n", "hooks:  # none\n  Stop:\n  - x\nb: 1\n"),
        (YAML, "hooks:\n# none\n", "hooks:\n  Stop:\n  - x\n# none\n"),
        (YAML, "a: |+\n  text\n\n", "a: |+\n  text\n\nhooks:\n  Stop:\n  - x\n"),
        (YAML, "a: &one 1\nb: *one\n", "a: &one 1\nb: *one\nhooks:\n  Stop:\n  - x\n"),
        (YAML, "a:\n  b: 1\n  # c: 2\n# end\n", "a:\n  b: 1\n  # c: 2\nhooks:\n  Stop:\n  - x\n# end\n"),
        (YAML, "# only this\n", "# only this\nhooks:\n  Stop:\n  - x\n"),
        (TOML, 'a = """\n[hooks]\n"""\n', 'a = """\n[hooks]\n"""\n\n[hooks]\nStop = ["x"]\n'),
    ],
)
def test_an_addition_is_written_as_its_neighbours_are(form, before, after):
    def take_back(document):
        document.discard(("hooks", "Stop"), lambda item: item == "x")

    added = edited(form, before.encode(), lambda document: document.append(("hooks", "Stop"), "x")).content
    undone = edited(form, added, take_back, original=before.encode())

    assert (added.decode(), undone.content.decode()) == (after, before)


def test_an_edit_that_an_alias_would_spread_is_refused():
    with pytest.raises(BadConfig, match="would change other settings"):
        edited(YAML, b"hooks:\n  Stop: &all\n  - a\n  Start: *all\n", add)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_two_features_share_a_file_and_leave_nothing(tmp_path, order):
    path = tmp_path / "tool/config.toml"
    features = []
    for name in ("hooks", "mcp"):
        installation = Installation(Home(tmp_path / "home"), "tool", name)

        def take_out(files, name=name):
            files.open(path, TOML).remove((name,))

        installation.install(lambda files, name=name: files.open(path, TOML).set((name, "a"), 1), take_out).apply()
        features.append((installation, take_out))

    for installation, take_out in (features[index] for index in order):
        installation.uninstall(take_out).apply()

    assert not path.parent.exists()


def test_a_file_that_changes_while_the_user_decides_is_left_alone(tmp_path):
    path = tmp_path / "config.json"
    installation = Installation(Home(tmp_path / "home"), "tool", "feature")
    plan = installation.install(lambda files: add(files.open(path, JSON)), lambda files: remove(files.open(path, JSON)))
    path.write_text('{"new": 1}')

    with pytest.raises(Conflict, match="has just changed"):
        plan.apply()

    assert (path.read_text(), installation.files) == ('{"new": 1}', [])


def test_a_write_that_fails_takes_back_the_earlier_ones(tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "blocked/second.json"
    first.write_text("{}")

    def add_to_both(files):
        add(files.open(first, JSON))
        add(files.open(second, JSON))

    second.parent.mkdir()
    second.symlink_to(tmp_path / "blocked" / ("x" * 250))  # No room is left in the name for a draft beside it.
    plan = Installation(Home(tmp_path / "home"), "tool", "feature").install(add_to_both, lambda _: None)

    with pytest.raises(Conflict, match="cannot be written"):
        plan.apply()

    assert {each: each.read_text() for each in tmp_path.rglob("*") if each.is_file()} == {first: "{}"}


@pytest.mark.parametrize(
    ("tool_id", "name", "style"),
    [
        ("claude-code", ".claude/settings.json", "json"),
        ("claude-code", ".claude.json", "json"),
        ("codex", ".codex/config.toml", "toml"),
        ("cursor", ".cursor/hooks.json", "json"),
        ("cursor", ".cursor/mcp.json", "json"),
        ("hermes", ".hermes/config.yaml", "yaml"),
        ("openclaw", ".openclaw/openclaw.json", "json5"),
        ("opencode", ".config/opencode/opencode.jsonc", "json5"),
    ],
)
@settings(max_examples=3)
@given(data=st.data(), hooks_go_first=st.booleans())
def test_each_tools_hooks_and_server_come_and_go_without_a_trace(
    tool_id, name, style, data, hooks_go_first, tmp_path_factory
):
    folder, original = tmp_path_factory.mktemp("home"), saved(data.draw, style, tables)
    path, home = write(folder / name, original), Home(tmp_path_factory.mktemp("waggle"))
    env = {"HOME": str(folder), "PATH": ""}
    hooks = partial(HookCommands(tool_id, home, env).run, trust=True)
    server = McpCommands(tool_id, home, env, None).run

    assert [command("install").error for command in (hooks, server)] == [None, None]
    assert path.read_bytes() != original
    for command in (hooks, server) if hooks_go_first else (server, hooks):
        assert command("uninstall").error is None

    assert {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()} == {path: original}
