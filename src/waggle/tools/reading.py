"""What the readers of line-by-line JSON have in common: safe parsing, and the words for each failure."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from waggle.executor import Failure, FailureKind
from waggle.tools.config_files import MAX_VALUES, Table
from waggle.tools.probing import Program, gist
from waggle.wire import holds_over


def parse_record(line: bytes) -> Table | None:
    """The JSON object on `line`, if it holds one. Every string in it can be encoded."""
    if holds_over(line, MAX_VALUES):
        return None
    try:
        record = json.loads(line.decode(errors="replace"))
        if b"\\ud" in line or b"\\uD" in line:
            # JavaScript cuts strings between the halves of a surrogate pair.
            record = json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) else None


def tokens(table: Table, *keys: str) -> int:
    """The sum of the plausible counts at `keys`."""
    return sum(count for key in keys if type(count := table.get(key)) is int and 0 <= count < 2**40)


def moment(epoch_s: object) -> datetime | None:
    return datetime.fromtimestamp(epoch_s, UTC) if type(epoch_s) is int and 0 < epoch_s < 2**33 else None


def _aside(detail: str) -> str:
    return f" ({brief})" if (brief := gist(detail)) else ""


@dataclass(frozen=True)
class Failures:
    """The ways in which a run of one version of a program can fail, each as a sentence with its remedy."""

    program: Program
    version: str | None

    def auth(self) -> Failure:
        # The provider's own words are left out: they quote part of the key.
        message = f"{self.program.name} could not sign in; correct its API key, or run `{self.program.login}`."
        return Failure(kind="auth", message=message)

    def rate_limited(self) -> Failure:
        return self._failure("rate_limited", "is being rate limited; wait a little, or choose another executor")

    def usage_limit(self, resets_at: datetime | None) -> Failure:
        advice = "has reached its usage limit; wait for it to reset, or choose another executor"
        return self._failure("rate_limited", advice).model_copy(update={"resets_at": resets_at})

    def no_credit(self) -> Failure:
        return self._failure("quota", "has run out of credit; check the account's billing, or choose another executor")

    def provider(self, detail: str) -> Failure:
        advice = "try again, or choose another executor"
        return self._failure("provider", f"got no answer from its provider{_aside(detail)}; {advice}")

    def no_answer(self, detail: str = "") -> Failure:
        """The run ended in good order, but not with an answer."""
        return self._failure("bad_output", f"ended without an answer{_aside(detail)}; try again")

    def lost_session(self) -> Failure:
        return self._failure("bad_output", "no longer has that session; use `waggle handoff`, or start a new run")

    def unfinished(self, exit_code: int, stderr: str, *, started: bool) -> Failure:
        """The output has no ending that we know, or the exit code belies it."""
        if self.program.is_newer(self.version) and (exit_code == 0 or (exit_code > 0 and not started)):
            advice = "update Waggle, or go back to an earlier version"
            cause = _aside(stderr) if exit_code else ""
            return self._failure("unsupported_version", f"{self.version} is too new to be understood{cause}; {advice}")
        if exit_code == 0:
            return self._failure("bad_output", "exited without reporting a result; try again")
        advice = f"check that `{self.program.command}` works by itself"
        return self._failure("crashed", f"stopped with exit code {exit_code}{_aside(stderr)}; {advice}")

    def _failure(self, kind: FailureKind, predicate: str) -> Failure:
        return Failure(kind=kind, message=f"{self.program.name} {predicate}.")
