"""The one place that decides whether stored text may go to a destination."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from waggle.egress.policy import Policy
from waggle.egress.receipts import Receipts
from waggle.executor import LOCAL, UNKNOWN
from waggle.memory.frames import Frame, Sensitivity
from waggle.scan.injection import find_injection
from waggle.scan.pii import mask_pii
from waggle.scan.secrets import Redactor
from waggle.wire import Model, clip

MAX_SENT_CHARS = 8000
"""No frame leaves longer than this, which also bounds the time that scanning it takes."""
_MARGIN_CHARS = 300
"""Scanned beyond the cut and then dropped, because no rule knows half an address."""


@dataclass(frozen=True)
class Audience:
    """Who is to read frames, on behalf of which workspace, under which rules."""

    workspace_id: str
    destination: str
    policy: Policy


class Withheld(Model):
    frame_id: str
    reason: str


class Screening(NamedTuple):
    passed: list[Frame]
    """With their text as it would leave."""
    withheld: list[Withheld]


def refusal(frame: Frame, audience: Audience) -> str | None:
    """Why `frame` may not go to `audience`, judging by its labels alone."""
    destination, policy = audience.destination, audience.policy
    if frame.workspace_id != audience.workspace_id:
        return "It belongs to another workspace."
    if frame.superseded_by:
        return "It is superseded."
    if frame.conflicts_with:
        return "It seems to contradict another note; `waggle review` settles that."
    if not frame.reviewed:
        return "It was imported and has not been reviewed; `waggle review` accepts it."
    if denial := policy.denial(destination):
        return denial
    if destination == UNKNOWN:
        return "The destination is unknown; name it under [destinations] in config.toml."
    is_foreign_excerpt = frame.kind == "excerpt" and frame.destination != destination
    was_held_elsewhere = is_foreign_excerpt or frame.destination not in (None, destination)
    if (was_held_elsewhere and not policy.team.excerpts) or (frame.personal and not policy.team.personal):
        return "The team's policy holds such text back; `waggle team policy` shows it."
    if is_foreign_excerpt and not policy.excerpts:
        return "It is from a conversation held elsewhere; `waggle policy excerpts on` lets such excerpts go."
    if frame.personal and not policy.personal:
        return "It is personal; `waggle policy personal on` lets such notes go."
    return too_sensitive(frame.sensitivity, audience)


def too_sensitive(sensitivity: Sensitivity, audience: Audience) -> str | None:
    destination, policy = audience.destination, audience.policy
    if destination == LOCAL or sensitivity == "normal":
        return None
    if sensitivity == "private":
        return "It is private, so it stays on this machine."
    if policy.team.confidential is not None and destination not in policy.team.confidential:
        return f"It is confidential, and the team's policy keeps such notes from {destination}."
    if destination not in policy.allowed:
        return f"It is confidential; `waggle policy allow {destination}` lets such notes go there."
    return None


class Gate:
    def __init__(self, redactor: Redactor, receipts: Receipts) -> None:
        self._redactor = redactor
        self._receipts = receipts

    def screen(self, frames: Iterable[Frame], audience: Audience, limit: int) -> Screening:
        """The first `limit` frames that may go. A bad frame costs only itself. Nothing has left yet."""
        screening = Screening([], [])
        for frame in frames:
            if len(screening.passed) == limit:
                break
            reason = refusal(frame, audience)
            if reason is None:
                frame = self._cleaned(frame)
                if injection := find_injection(f"{frame.source}\n{frame.title or ''}\n{frame.content}"):
                    reason = f"It looks like a prompt injection: it {injection}."
            if reason:
                screening.withheld.append(Withheld(frame_id=frame.id, reason=reason))
            else:
                screening.passed.append(frame)
        return screening

    def record(
        self, text: str, frames: Sequence[Frame], audience: Audience, path: str, run_id: str | None = None
    ) -> None:
        """Write the receipt for `text`, made of screened `frames`. It is written before the text leaves."""
        self._receipts.add(text, frames, audience.workspace_id, audience.destination, path, run_id)

    def release(self, frames: Iterable[Frame], audience: Audience, limit: int, path: str) -> Screening:
        """Screen frames that leave at once, as they are, and write their receipt."""
        screening = self.screen(frames, audience, limit)
        if screening.passed:
            self.record("\n\n".join(frame.content for frame in screening.passed), screening.passed, audience, path)
        return screening

    def _cleaned(self, frame: Frame) -> Frame:
        def clean(text: str) -> str:
            scanned = mask_pii(self._redactor.redact(text[: MAX_SENT_CHARS + _MARGIN_CHARS]))
            is_cut = len(text) > MAX_SENT_CHARS + _MARGIN_CHARS
            return clip(f"{scanned[:-_MARGIN_CHARS]}…" if is_cut else scanned, MAX_SENT_CHARS)

        title = frame.title and clean(frame.title)
        return frame.model_copy(update={"content": clean(frame.content), "title": title})
