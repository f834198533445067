"""Every branch of auth, in process so that coverage can see it. `tests/sidecar/test_auth.py` uses the real sidecar."""

import pytest
from starlette.responses import JSONResponse
from starlette.testclient import TestClient

from waggle.sidecar.auth import Caller, Doorkeeper, Keys

AGENT = Caller(role="agent", tool="codex", workspace_id="ours", destination="openai")


async def who(scope, receive, send):
    await JSONResponse(scope["caller"].role if "caller" in scope else "anyone")(scope, receive, send)


@pytest.fixture
def keys(tmp_path):
    return Keys(tmp_path / "token")


@pytest.fixture
def call(keys):
    client = TestClient(Doorkeeper(who, keys, 3333), base_url="http://127.0.0.1:3333")

    def call(token, path="/api/runs", **headers):
        response = client.get(path, headers={"Authorization": f"Bearer {token}", **headers})
        return response.json() if response.is_success else response.status_code

    return call


def test_each_credential_is_known_for_what_it_is(tmp_path, keys, call):
    owner = (tmp_path / "token").read_text()
    assert (call(owner), call(keys.issue(AGENT, 60)), call("", "/health")) == ("owner", "agent", "anyone")
    assert (call(""), call(owner[:-1]), call(owner, Authorization=f"Basic {owner}")) == (401, 401, 401)
    assert (call(owner, Host="evil.example"), call(owner, Origin="http://localhost:1")) == (403, 403)


def test_only_the_pages_shell_and_files_are_open(call):
    assert {call("", path) for path in ("/", "/w/ours/home", "/assets/main.js")} == {"anyone"}
    assert {call("", path) for path in ("/page/w/ours/home", "/page/stream", "/w", "/assets-and-more")} == {401}
    assert call("", "/", Host="evil.example") == 403


def test_an_expired_or_altered_token_is_refused(keys, call):
    signature = keys.issue(AGENT, 60).partition(".")[2]
    promoted = keys.issue(Caller(role="browser"), 60).partition(".")[0]
    assert (call(keys.issue(AGENT, -1)), call(f"{promoted}.{signature}")) == (401, 401)


def test_a_link_opens_one_door_once(keys, call):
    first, second = keys.issue_link(), keys.issue_link()
    assert [call(first, "/api/auth/sessions") for _ in range(2)] == ["link", 401]
    assert call(second) == 401


def test_the_token_lasts_until_its_file_is_spoilt(tmp_path, keys):
    agent = keys.issue(AGENT, 60).encode()
    assert Keys(tmp_path / "token").identify(agent).tool == "codex"
    (tmp_path / "token").write_text("\n")
    renewed = Keys(tmp_path / "token")
    assert (renewed.identify(agent), renewed.identify(b"")) == (None, None)


def test_the_express_lane_is_the_owners_alone(tmp_path, keys):
    def admitted(token, host=b"localhost"):
        return Doorkeeper(who, keys, 3333).is_owner({b"host": host, b"authorization": b"Bearer " + token})

    owner = (tmp_path / "token").read_bytes()
    assert (admitted(owner), admitted(owner, b"evil"), admitted(keys.issue(AGENT, 60).encode())) == (True, False, False)
