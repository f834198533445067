"""A stand-in for Claude Code that misbehaves on request, as the real one cannot be made to.

Tests of what the real tools do use the real tools; this one is for what the supervisor must survive.
"""

import json
import textwrap

from support.components import RUN_BY_PYTHON

PROGRAM = """\
{head}
import json, os, signal, subprocess, sys, time, uuid

def emit(**record):
    print(json.dumps(record), flush=True)

def say(text):
    emit(type="assistant", message=dict(model="stand-in", content=[dict(type="text", text=text)]))

def finish(text="Done."):
    say(text)
    emit(type="result", subtype="success", is_error=False, terminal_reason="completed", result=text, num_turns=1)

def ask(command, request_id="R"):
    request = dict(subtype="can_use_tool", tool_name="WebFetch", input=dict(url=command), tool_use_id="call")
    emit(type="control_request", request_id=request_id, request=request)

def answer():
    return json.loads(sys.stdin.readline())["response"]["response"]["behavior"]

def hit_limit(resets_at=None):
    if resets_at:
        emit(type="rate_limit_event", rate_limit_info=dict(status="rejected", resetsAt=int(resets_at)))
    emit(type="assistant", error="rate_limit", message=dict(model="<synthetic>", content=[]))
    emit(type="result", is_error=True, terminal_reason="api_error", api_error_status=429, result="Limit")
    sys.exit(1)

def await_file(name):
    while not os.path.exists(os.path.join({root!r}, name)):
        time.sleep(0.02)

def note(name, value):
    path = os.path.join({root!r}, name)
    with open(path + ".new", "w") as file:
        json.dump(value, file)
    os.rename(path + ".new", path)

key = "ANTHROPIC_API_KEY" if "ANTHROPIC_API_KEY" in os.environ else "none"
if "--version" in sys.argv:
    print("{version} (Claude Code)")
elif "auth" in sys.argv:
    method = "claude.ai" if key == "none" else "api_key"
    emit(loggedIn=True, authMethod=method, apiProvider="firstParty", apiKeySource=None if key == "none" else key)
else:
    message = json.loads(sys.stdin.readline())["message"]["content"]
    with open(os.path.join({root!r}, "sent.jsonl"), "a") as sent:
        print(json.dumps(dict(message=message, env=dict(os.environ), cwd=os.getcwd(), argv=sys.argv)), file=sent)
    resumed = [each.partition("=")[2] for each in sys.argv if each.startswith("--resume=")]
    session = resumed[0] if resumed else str(uuid.uuid4())
    emit(type="system", subtype="init", session_id=session, model="stand-in", apiKeySource=key)
    with open(os.path.join({root!r}, "behaviour.py")) as behaviour:
        exec(behaviour.read())
"""


class StandIn:
    def __init__(self, user):
        self._user = user
        self.install()
        self.behave("finish()")

    def install(self, version="2.1.358"):
        program = self._user.bin / "claude"
        program.write_text(PROGRAM.format(head=RUN_BY_PYTHON, root=str(self._user.root), version=version))
        program.chmod(0o755)

    def behave(self, code):
        """What it does once it has its message. The code may call the functions of `PROGRAM`."""
        (self._user.root / "behaviour.py").write_text(textwrap.dedent(code))

    def noted(self, name):
        path = self._user.root / name
        return json.loads(path.read_text()) if path.exists() else None

    @property
    def starts(self):
        """The message, environment and folder of each run."""
        path = self._user.root / "sent.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
