"""Who gets the page's files, its screens and its link."""

import re

from support.programs import script
from support.user import eventually
from waggle.sidecar.web.diffs import read_patch


def test_only_the_shell_is_open_and_it_holds_no_data(waggle, claude):
    screen = f"/w/{waggle.workspace_id}/memory"
    agent = waggle("token", env={"CLAUDECODE": "1"}).stdout.strip()

    def get(path, token=""):
        return waggle.api.get(path, headers={"Authorization": f"Bearer {token}".strip()})

    assert get("/").text == get(screen).text == get("/w/nowhere/at-all").text
    assert "unsafe" not in get("/").headers["Content-Security-Policy"]
    assert [get(f"/assets/{name}").status_code for name in ("main.js", "..%2Ffiles.py", "x.js")] == [200, 404, 404]
    for path in ("/page/", f"/page{screen}", "/page/stream"):
        assert (get(path).status_code, get(path, agent).status_code) == (401, 403)

    bad = {"run?id=ffff": 404, "nothing": 404, "ask?skip=x": 400, "ask?proposal=ffff": 200, "memory?frame=ffff": 200}
    assert {path: waggle.api.get(f"/page/w/{waggle.workspace_id}/{path}").status_code for path in bad} == bad


def test_the_link_goes_to_a_browser_or_a_terminal_and_nowhere_else(waggle, claude):
    opened = waggle.root / "opened"
    waggle.env["BROWSER"] = str(script(waggle.bin / "browser", f'echo "$1" >> {opened}'))

    assert "code=" not in waggle("up", "--no-open", env={"DISPLAY": ":9"}).stderr
    assert "only to a terminal" in waggle.refusal("open", "--no-open")
    assert "agent cannot" in waggle.refusal("open", env={"CLAUDECODE": "1", "DISPLAY": ":9"})
    with waggle.terminal("open", "--no-open") as terminal:
        terminal.expect(r"/home#code=\S+")
    assert not opened.exists()

    waggle("up", env={"DISPLAY": ":9"})
    code = re.search("#code=(.+)", eventually(opened.read_text))[1]
    assert waggle.api.post("/api/auth/sessions", headers={"Authorization": f"Bearer {code}"}).status_code == 201


def test_a_patch_is_read_as_git_wrote_it(waggle):
    waggle.commit("Start", {"a b.sql": "-- a/one\nkept\n", "old.txt": "moved\n"})
    waggle.git("mv", "old.txt", "new.txt")
    waggle.commit("Change", {"a b.sql": "kept\n\n++ b/two\u202e\rend"})

    changed, moved = read_patch(waggle.git("show", "--format=", "-M").replace("\u202e\n", "\u202e\r"))

    assert (changed.path, moved.path, moved.lines) == ("a b.sql", "new.txt", [])
    assert [line[:3] for line in changed.lines[1:-1]] == [
        ("removed", 1, ""),
        ("same", 2, 1),
        ("added", "", 2),
        ("added", "", 3),
    ]
    assert changed.lines[-2].text.striptags() == "++ b/two<U+202E><U+000D>end"
