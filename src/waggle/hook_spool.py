"""What a hook does when the sidecar does not answer: it leaves the event for later and starts the sidecar.

Where the tool keeps a transcript, the text stays there and only its digest is spooled. Elsewhere it is redacted. The
rules for vendors' formats take too long to load here, so whatever looks like a random token is masked in their stead.
"""

import hashlib
import json
import os
import re
import sys

from waggle.scan.documents import redact_document
from waggle.scan.secrets import MARK, QuickRedactor
from waggle.settings import STARTING_VARIABLES

TEXT_FIELDS = ("prompt", "last_assistant_message")
KEPT_VARIABLES = ("WAGGLE_WORKSPACE_ID", "WAGGLE_RUN_ID", "WAGGLE_SIGNAL_EMIT", "CURSOR_PROJECT_DIR")
BULKY_FIELDS = ("tool_response", "tool_output", "conversation_history", "request", "result", "user_email")
MAX_SPOOLED = 10_000
_ADDRESS = re.compile(r"(?i)(id|session_?key|path|file|dir|cwd|model)$")
_LONG_WORD = re.compile(r"[A-Za-z0-9+_-]{20,}")


def digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()


def spool(home: str, tool: str, at_micros: int, data: bytes, *, has_transcript: bool) -> None:
    """The current folder is the home."""
    payload = json.loads(data.decode(errors="replace").lstrip("\ufeff"), object_hook=_without_bulk)
    digests = {}
    path = payload.get("transcript_path")
    if has_transcript and isinstance(path, str) and os.path.isfile(path) and os.path.getsize(path):
        digests = {name: digest(payload.pop(name)) for name in TEXT_FIELDS if isinstance(payload.get(name), str)}
        if payload.get("tool_name"):
            payload.pop("error", None)  # It is the failed command's output.
        payload = {name: {} if isinstance(value, dict) else value for name, value in payload.items()}
    payload = _without_random_words(redact_document(QuickRedactor(), payload))
    env = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    os.makedirs("spool", mode=0o700, exist_ok=True)
    if len(os.listdir("spool")) < MAX_SPOOLED:
        name = f"spool/{at_micros}-{os.getpid()}"
        with open(os.open(name, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            json.dump({"tool": tool, "at": at_micros, "env": env, "payload": payload, "digests": digests}, file)
        os.rename(name, f"{name}.json")
    if os.environ.get("WAGGLE_AUTOSTART") != "0":
        _start_sidecar(home, at_micros / 1e6)


def _without_bulk(fields: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in BULKY_FIELDS}


def _without_random_words(value: object, name: str = "") -> object:
    if isinstance(value, dict):
        return {key: _without_random_words(each, key) for key, each in value.items()}
    if isinstance(value, list) and name != "workspace_roots":
        return [_without_random_words(each, name) for each in value]
    if not isinstance(value, str) or _ADDRESS.search(name):
        return value
    return _LONG_WORD.sub(lambda word: MARK if _is_random(word[0]) else word[0], value)


def _is_random(word: str) -> bool:
    """Capitals among scattered digits, which a commit's hash, a UUID and nearly any identifier lack."""
    return word != word.lower() and len(re.findall(r"\d+", word)) >= 2


def _start_sidecar(home: str, now_s: float) -> None:
    """At most one try in ten seconds, so that a sidecar that cannot start is not started at every tool call."""
    if os.path.exists("spool/.tried") and abs(now_s - os.path.getmtime("spool/.tried")) < 10:
        return
    import subprocess  # Not `posix_spawn`: in conda's Python, for one, it cannot start a session.

    with open("spool/.tried", "w"):
        pass
    env = {name: os.environ[name] for name in STARTING_VARIABLES if name in os.environ} | {"WAGGLE_HOME": home}
    argv = [sys.executable, "-P", "-m", "waggle", "serve", "--on-demand"]
    log = os.open("sidecar.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    # It must not keep the tool's pipes open, or the tool would wait for it.
    subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
