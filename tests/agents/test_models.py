import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.chat_model import Dribble, Ending, offered
from support.model_server import ANSWER, Call, Cut, Hang, NoCredit, Refuse, Say

TASK = "Write a short announcement of the release"
KEY = "dummy-key-of-no-known-shape"


def run(waggle, *options, **more):
    return waggle.json("run", TASK, "--yes", *options, **more)


def test_a_persona_answers_from_its_brief_and_the_result_is_remembered(waggle, model):
    waggle.remember("The announcement of the release must thank the translators.")
    model.play(Say("Version 2 is out."))

    done = run(waggle)

    assert (done["status"], done["executorId"], done["result"]) == ("completed", "persona:writer", "Version 2 is out.")
    assert (done["model"], done["authClass"], done["destination"]) == ("small", "none", "local")
    assert done["usage"] == {"inputTokens": 140, "outputTokens": 20}
    assert "thank the translators" in model.requests[0].text and "You are a writer" in model.requests[0].text
    assert waggle.found("Version 2 is out", kind="result")


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_only_the_configured_key_is_sent_and_it_is_never_stored(waggle, model, provider):
    waggle.commit("Add", {"README.md": f"A to-do list. {KEY}"})
    waggle.env |= {"MY_KEY": KEY, "OPENAI_API_KEY": "vendor-1", "ANTHROPIC_API_KEY": "vendor-2"}
    waggle.env |= {"OPENAI_CUSTOM_HEADERS": "x-a: vendor-3", "ANTHROPIC_CUSTOM_HEADERS": "x-a: vendor-4"}
    waggle.env |= {"OPENAI_ORG_ID": "vendor-5"}
    waggle.configure(model.table(provider=provider, api_key_env="MY_KEY"))
    model.play(Call("read_file", {"path": "README.md"}), Say())

    done = run(waggle, "--no-memory")

    assert (done["result"], done["authClass"], done["destination"]) == (ANSWER, "api_key", "127.0.0.1")
    assert done["usage"] == {"inputTokens": 280, "outputTokens": 40}
    assert model.requests[-1].tool_output.startswith("1\tA to-do list. [REDACTED]")
    assert {request.credential for request in model.requests} == {KEY}
    headers = json.dumps([request.headers for request in model.requests + model.other_requests])
    assert "vendor-" not in headers and "stainless" not in headers

    waggle.configure(model.table(provider=provider))
    run(waggle)
    assert model.requests[-1].credential == ""


def test_a_missing_key_is_a_remedy_and_a_refused_one_ends_the_run_at_once(waggle, model):
    waggle.configure(model.table(api_key_env="MY_KEY"))
    assert "MY_KEY is not set" in waggle("run", TASK, "--yes", "--executor", "persona:writer", expect=1).stderr

    model.play(Refuse(401, f"Incorrect key: {KEY}"))
    failed = run(waggle, env={"MY_KEY": KEY}, expect=1)

    assert failed["failure"]["kind"] == "auth" and len(model.requests) == 1
    assert KEY.encode() not in waggle.stored_bytes()
    assert waggle.json("propose", TASK, env={"MY_KEY": KEY})["selected"] is None, "every persona shares the key"
    assert waggle.json("propose", TASK, env={"MY_KEY": "another"})["selected"]["id"] == "persona:writer"


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_each_way_of_failing_is_named_and_nothing_is_sent_twice(waggle, model, elsewhere, provider):
    waggle.configure(model.table(provider=provider))
    cases = [
        (Refuse(500), "provider"),
        (Refuse(404), "provider"),
        (Refuse(429, headers={"retry-after": 600}), "rate_limited"),
        (NoCredit() if provider == "anthropic" else Refuse(429, "insufficient_quota"), "quota"),
        (Refuse(307, headers={"location": f"{elsewhere.url}/v1/chat/completions"}), "provider"),
        (Cut(), "provider"),
        (Say(" "), "bad_output"),
        *([(Ending("length"), "bad_output"), (Ending("content_filter"), "bad_output")] * (provider == "openai")),
        *([(Ending(None), "provider"), (Refuse(200), "provider")] * (provider == "openai")),
    ]
    for count, (step, kind) in enumerate(cases, 1):
        model.play(step)
        failed = waggle.wait_for(waggle.confirm(waggle.propose(TASK))["run"])
        assert (failed["status"], failed["failure"]["kind"], failed["result"]) == ("failed", kind, None), step
        assert bool(failed["failure"]["resetsAt"]) == (kind == "rate_limited")
        assert len(model.requests) == count
        waggle.post("/api/executors/persona:writer/reset")
    assert not elsewhere.received


def test_a_cancel_ends_a_request_in_flight(waggle, model):
    model.play(Hang())
    started = run(waggle, "--detach")
    model.wait_for_requests()

    waggle("runs", "cancel")

    assert waggle.wait_for(started)["status"] == "cancelled"


def test_a_reply_that_keeps_coming_is_not_a_stall(waggle, model):
    run(waggle)
    waggle.configure("runs.stall_seconds = 2\n" + model.table())
    model.play(Dribble(30, 0.1))
    assert run(waggle)["status"] == "completed"

    model.play(Hang())
    assert run(waggle, expect=1)["failure"]["kind"] == "stalled"


def test_a_model_without_tool_calling_answers_from_the_brief(waggle, model):
    model.play(Refuse(400, "registry.ollama.ai/library/small:latest does not support tools"), Say())
    assert run(waggle)["result"] == ANSWER

    waggle.configure(model.table(tools=False))
    assert run(waggle)["result"] == ANSWER
    assert [bool(offered(request)) for request in model.requests] == [True, False, False]


def test_a_model_that_never_answers_is_capped(waggle, model):
    waggle.configure(model.table() + "[agents]\nmax_turns = 3")
    model.play(Call("list_files", {}))

    failed = run(waggle, expect=1)

    assert "3 turns" in failed["failure"]["message"] and failed["usage"]["outputTokens"] == 60
    assert "last turn" in model.requests[-1].text


def test_a_private_task_opens_no_other_connection(waggle, model, elsewhere):
    """The sidecar's interpreter reports each look-up and connection that it makes."""
    log, site = waggle.root / "connections", waggle.root / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text(
        "import sys\n"
        "def hook(event, args):\n"
        "    if event in ('socket.connect', 'socket.sendto', 'socket.getaddrinfo') and 'serve' in sys.argv:\n"
        "        where = args[:2] if event == 'socket.getaddrinfo' else args[1][:2]\n"
        f"        print('%s:%s' % tuple(where), file=open({str(log)!r}, 'a'))\n"
        "sys.addaudithook(hook)\n"
    )
    waggle.env |= dict.fromkeys(["HTTP_PROXY", "https_proxy", "ALL_PROXY", "OPENAI_BASE_URL"], elsewhere.url)
    waggle.configure(elsewhere.table("default", "big") + model.table("mine", local=True))
    secret = waggle.remember("The release is named Osprey.", "--sensitivity", "private")
    waggle.kill_sidecar()
    waggle.env["PYTHONPATH"] = str(site)
    spawn = Call("spawn_agent", {"name": "far", "role": "writer", "task": "Osprey", "model": "big"})
    model.play(Call("fetch", {"url": elsewhere.url}), spawn, Call("recall", {"query": "release"}), Say("Osprey flies."))

    done = run(waggle, "--private")

    assert (done["executorId"], done["frameIds"]) == ("local:small", [secret])
    assert "fetch" not in offered(model.requests[0])
    opened = log.read_text().split()
    assert set(opened) == {model.endpoint}
    assert len(opened) >= len(model.requests) + 2 * len(model.other_requests), "the model's own went unseen"
    assert not elsewhere.requests and not elsewhere.other_requests
    assert waggle.found("Osprey flies", kind="result", sensitivity="private")


def test_local_is_the_users_word_and_never_true_of_a_cloud_model(waggle, model):
    model.documents["/api/tags"] = {"models": [{"name": "alias:latest", "remote_host": "https://ollama.com:443"}]}
    named = f'[destinations]\n"{model.endpoint}" = "local"\n'
    for table in [
        model.table(),
        model.table(model="alias") + named,
        *(model.table(model=name, local=True) + named for name in ("glm:cloud", "gpt-oss:120b-cloud", "alias")),
        '[models.default]\nprovider = "anthropic"\nmodel = "claude"\nlocal = true\n',
    ]:
        waggle.configure(table)
        assert waggle.propose(TASK, privacy="private")["selected"] is None, table

    waggle.configure(model.table(local=True))
    assert "ollama.com" in run(waggle, "--private", "--model", "alias", expect=1)["failure"]["message"]
    assert not model.requests


def test_a_server_that_is_down_rules_its_executors_out(waggle, model):
    model.__exit__()
    assert "start the server" in waggle.propose(TASK)["rejected"][-1]["reason"]


def test_a_bad_table_is_named_without_quoting_it(waggle, model):
    waggle.recall("start the sidecar")
    for table, cause in [
        ('model = "x"', "give a base_url"),
        ('model = "x"\nbase_url = "localhost:11434"', "must look like"),
        ('model = "x"\nbase_url = "https://me:hunter2@example.com"', "no password"),
        ('model = "x"\nprovider = "anthropic"\napi_key_env = "sk-hunter2"', "api_key_env"),
        ('model = "x"\nprovider = "anthropic"\napi_key = "hunter2"', "api_key: not a known name"),
    ]:
        waggle.configure(f"[models.default]\n{table}")
        refusal = waggle.refusal("propose", TASK)
        assert cause in refusal and "hunter2" not in refusal


def test_the_model_libraries_are_imported_only_for_a_run(waggle, model):
    waggle.env["PYTHONPROFILEIMPORTTIME"] = "1"
    waggle.json("executors")
    waggle.json("propose", TASK)
    log = waggle.waggle_home / "sidecar.log"
    assert "waggle.agents.roster" in log.read_text()
    assert not any(name in log.read_text() for name in (" pydantic_ai", " openai", " anthropic"))

    run(waggle)
    assert " pydantic_ai" in log.read_text()


def test_discovery_in_a_namespace_of_its_own(tmp_path):
    """The usual ports are fixed, so no other test, and no real server, may share this loopback."""
    from support import isolate

    if not isolate.is_isolated():
        pytest.skip("it needs a loopback-only namespace: run scripts/test")
    tests = Path(__file__).with_name("discovery_cases.py")
    command = [
        sys.executable,
        isolate.__file__,
        sys.executable,
        "-m",
        "pytest",
        "-q",
        f"--basetemp={tmp_path}/t",
        tests,
    ]
    env = os.environ | {"OUTER_NAMESPACE": os.readlink("/proc/self/ns/net")}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
