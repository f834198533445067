import json

import pytest

from waggle.errors import BadInput
from waggle.workflows.graph import arrange
from waggle.workflows.template import parse

PLAIN = """\
name: pair
aggregation: last
steps:
  - name: plan
    task: |
      Plan it.
      Briefly 😀
  - name: build
    task: Build it.
    dependsOn: [plan]
    maxTurns: 5
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        f"# Ours.\n---\n{PLAIN}    tools:\n    role: ~\n...\n",
        PLAIN.replace("dependsOn: [plan]", "depends_on: plan").replace("aggregation: last", "Aggregation: LAST"),
        PLAIN.replace("maxTurns: 5", "<<: &limits {max-turns: '5'}"),
        json.dumps(parse(PLAIN, "").model_dump(), indent="\t"),
    ],
)
def test_files_as_people_save_them(text):
    assert parse(text, "flow.yaml") == parse(PLAIN, "flow.yaml")


def test_scalars_stay_text():
    template = parse("name: 1.10\nsteps: [{name: no, task: 12:30}, {name: 2, task: 2027-01-02, dependsOn: [NO]}]", "")

    assert [template.name, *(step.task for step in template.steps)] == ["1.10", "12:30", "2027-01-02"]
    assert arrange(template.steps)["2"].depends_on == ("no",)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected keys"),
        ("name: x\nsteps: []", "at least 1"),
        (PLAIN.replace("task: Build", "tsak: Build"), "step 2, tsak: not a known name"),
        (PLAIN + "    task: Again.\n", "'task' is given twice"),
        (PLAIN + "    depends_on: []\n", "'dependsOn' is given twice"),
        ('{"name": "a", "name": "b"}', "given twice"),
        (PLAIN + "    access: write\n", "'workspace-write'"),
        (PLAIN.replace("    maxTurns", "\tmaxTurns"), "line 11"),
        (PLAIN + "---\n" + PLAIN, "another document"),
        ("name: !!python/object/apply:os.getcwd []", "tag"),
        ("name: !!timestamp soon", "tag"),
        ("name: a\0", "control characters"),
        (LAUGHS, "aliases"),
        ("steps: &a [*a]", "contains itself"),
        ("[" * 100_000, "nested"),
        ("#" * 600_000, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadInput, match=r"^flow\.yaml is not a usable workflow") as refusal:
        parse(text, "flow.yaml")
    assert cause in str(refusal.value)


def test_inputs_are_substituted_once_and_other_braces_are_left():
    template = parse("name: x\ninputs: {a: , b: two}\nsteps: [{name: s, task: '{{a}} {{ b }} {{ jinja }}'}]", "")

    assert template.filled({"a": r"{{b}} \1"}).steps[0].task == r"{{b}} \1 two {{ jinja }}"
    with pytest.raises(BadInput, match="--input a=VALUE"):
        template.filled({})
    with pytest.raises(BadInput, match="no input 'c'"):
        template.filled({"a": "", "c": ""})


def test_writers_are_kept_apart():
    writers = "name: x\nsteps:\n" + "".join(f"- {{name: {name}, task: t, access: workspace-write}}\n" for name in "ab")
    steps = parse(writers, "").steps

    assert [(node.worktree, node.after) for node in arrange(steps).values()] == [("a", ()), ("b", ())]
    assert arrange(steps, one_folder=True)["b"].after == ("a",)
    with pytest.raises(BadInput, match="Step c depends on a and b, which write in separate worktrees"):
        arrange(parse(writers + "- {name: c, task: t, dependsOn: [a, b]}", "").steps)


def test_templates_are_run_by_name_and_the_users_own_come_first(waggle, puppet):
    (waggle.waggle_home / "workflows").mkdir()
    (waggle.waggle_home / "workflows/broken.yml").write_text("steps: 3")
    listed = {each["name"]: each["problem"] for each in waggle.json("workflow", "templates")["templates"]}
    assert [name for name, problem in listed.items() if not problem] == ["decide", "plan-implement-review", "review"]
    assert "broken.yml" in waggle("workflow", "templates").stdout

    puppet.behave("finish()")
    assert waggle("workflow", "run", "review", "--yes").stdout == "Done.\n"
    assert waggle("workflow", "run", "decide", "--input", "proposal=Use SQLite", "--yes").stdout == "Done.\n"

    (waggle.waggle_home / "workflows/Review.yaml").write_text("name: mine\nsteps: [{name: a, task: Review it}]")
    assert waggle.json("workflow", "run", "review", "--dry-run")["name"] == "mine"
    assert "one of broken, decide" in waggle.refusal("workflow", "run", "missing.yaml")
