import pytest

from support.user import eventually

TOKEN = "ghp_" + "Zq81LmNx7TbV4cRw" * 2 + "9KdE"


def test_remember_and_recall(waggle):
    frame = waggle.json(
        "remember", "We dropped Redis for SQLite", "--kind", "decision", "--sensitivity", "confidential"
    )
    waggle.remember("The logo is yellow")

    assert waggle.json("recall", "why did we drop redis?")["results"] == [frame]
    assert (frame["kind"], frame["source"], frame["sensitivity"]) == ("decision", "user", "confidential")


def test_a_superseding_note_replaces_the_old_one_and_inherits_its_labels(waggle):
    old = waggle.remember("The API listens on port 80", "--kind", "constraint", "--sensitivity", "private")
    assert waggle.recall("port") == ["The API listens on port 80"]

    new = waggle.json("remember", "The API listens on port 8080", "--supersedes", old[:8])

    assert waggle.recall("port") == ["The API listens on port 8080"]
    assert (new["kind"], new["sensitivity"]) == ("constraint", "private")
    assert new["id"] in waggle.refusal("remember", "Or 9090", "--supersedes", old)


def test_forgetting_needs_consent_and_leaves_no_byte(waggle, claude):
    frame_id = waggle.remember("The login test calls xylophonic servers")
    waggle("run", "fix the login test", "--yes")
    waggle("propose", "fix the login test")
    assert b"xylophon" in waggle.stored_bytes()

    assert "--yes" in waggle.refusal("forget", frame_id)
    assert waggle.recall("xylophonic") != []
    waggle("forget", frame_id, "--yes")

    assert waggle.recall("xylophonic") == []
    assert b"xylophon" not in waggle.stored_bytes()
    assert waggle.json("receipts")["receipts"][0]["frameIds"] == [frame_id]


def test_secrets_are_redacted_before_storage(waggle):
    commit = waggle.commit(f"Use {TOKEN} for CI", {"README.md": f"# CI\n\nexport GITHUB_TOKEN={TOKEN}\n"})

    frame = waggle.json("remember", f"The password is in the vault since {commit}; the bot uses {TOKEN}")

    assert frame["content"] == f"The password is in the vault since {commit}; the bot uses [REDACTED]"
    assert TOKEN[4:].lower().encode() not in waggle.stored_bytes().lower()


def test_words_are_found_however_they_are_written(waggle):
    found_by = {
        "Call getUserProfile first": ["profile", "getUserProfile", "get_user_profile"],
        "Set max_retry_count low": ["retries", "maxRetryCount"],
        "Le café est déjà fermé": ["cafe", "DÉJÀ"],
        "我们决定使用数据库缓存": ["缓存", "数据库"],
        "認証はトークンで行う": ["認証", "トークン"],
        "배포는 화요일에 합니다": ["배포"],
        "Logs rotate nightly": ['"logs" AND (rotate*', "NEAR(logs -x) OR ^:'; DROP TABLE frames; --"],
    }
    frames = [{"content": content} for content in found_by]
    waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=frames)

    for content, queries in found_by.items():
        for query in queries:
            results = waggle.post("/api/memory/search", workspaceId=waggle.workspace_id, query=query)["results"]
            assert [frame["content"] for frame in results] == [content], query


def test_a_search_can_look_back_in_time(waggle):
    frames = [
        {"content": "cache version one", "createdAt": "2024-01-01T00:00:00Z", "externalId": "a"},
        {"content": "cache version two", "createdAt": "2024-06-01T02:00:00+02:00", "externalId": "b"},
    ]
    stored = waggle.post("/api/memory/frames", 201, workspaceId=waggle.workspace_id, frames=frames)["frames"]

    found = waggle.post(
        "/api/memory/search", workspaceId=waggle.workspace_id, query="cache", asOf="2024-06-01T00:00:00Z"
    )

    assert [frame["createdAt"] for frame in stored] == ["2024-01-01T00:00:00Z", "2024-06-01T00:00:00Z"]
    assert found["results"] == stored[:1]


def test_a_note_cannot_steer_the_terminal(waggle):
    waggle.remember("innocent \x1b]0;owned\x07 \x1b[2J text")
    with waggle.terminal("recall", "innocent") as terminal:
        screen = terminal.read()
    assert "innocent" in screen
    assert "\x1b]" not in screen
    assert "\x1b[2J" not in screen


@pytest.mark.real
def test_search_finds_meaning_without_shared_words(waggle):
    waggle.use_embedding_model()
    for note in ("Invoices are emailed to customers monthly", "The build breaks on Windows", "Our mascot is a bee"):
        waggle.remember(note)
    waggle.wait_until_indexed()
    assert waggle.recall("when do clients get billed?") == ["Invoices are emailed to customers monthly"]

    waggle.kill_sidecar()
    waggle.wait_until_indexed()
    assert waggle.recall("when do clients get billed?") == ["Invoices are emailed to customers monthly"]


def test_search_is_by_keyword_when_the_model_is_missing(waggle):
    (waggle.waggle_home / "config.toml").write_text(f'search.model = "{waggle.root}/no-such-model"')
    waggle.remember("Invoices are emailed monthly")

    assert waggle.recall("invoice") == ["Invoices are emailed monthly"]
    assert "keyword only" in eventually(lambda: waggle.json("status")["indexing"]["problem"])
    assert waggle.json("status")["indexing"]["pending"] == 1
