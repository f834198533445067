"""What a turn, a document and an exported frame each become."""

import hashlib
from datetime import datetime
from pathlib import PurePath

from waggle.dispatch.hooks.taking_over import session_taken_over
from waggle.dispatch.importing.batches import Source
from waggle.egress.brief import without_memories
from waggle.memory.exporting import Exported
from waggle.memory.frames import MAX_FRAME_CHARS, Draft, Origin, excerpt_key
from waggle.memory.passages import passages
from waggle.scan.secrets import Redactor
from waggle.tools.transcripts import Turn
from waggle.wire import clip, sha256

MAX_PASSAGE_CHARS = 4000
MAX_SECRET_CHARS = 8000


def excerpt(turn: Turn, tool: str, destination: str, redactor: Redactor) -> Draft | None:
    """As a hook captures it. Its sensitivity is left to the sidecar, which knows what the session was told."""
    text = (without_memories(turn.text) if "aggle" in turn.text else turn.text).strip()
    if not text or session_taken_over(text) or not 1 < turn.at.year < 9999:
        return None
    speaker: Origin = "user" if turn.role == "user" else "agent"
    return Draft(
        _fitted(text, redactor),
        kind="excerpt",
        origin=speaker,
        source=f"user, in {tool}" if speaker == "user" else tool,
        created_at=turn.at,
        session_id=turn.session_id,
        external_id=excerpt_key(turn.session_id, speaker, clip(text, MAX_FRAME_CHARS)),
        destination=destination,
    )


def document_prefix(source: Source) -> str:
    """Starts the key of each of its passages."""
    return f"file:{hashlib.sha256(source.raw_path).hexdigest()[:16]}:"


def passage_notes(document: str, name: str, source: Source, saved_at: datetime | None) -> list[Draft]:
    drafts, prefix = {}, document_prefix(source)
    for passage in passages(document):
        title = " › ".join(passage.headings[-3:]) or PurePath(name).stem
        first, last = passage.first_line, passage.last_line
        whole = without_memories(passage.text).rstrip()
        for text in (whole[start : start + MAX_PASSAGE_CHARS] for start in range(0, len(whole), MAX_PASSAGE_CHARS)):
            key = prefix + sha256(f"{title}\0{text}")[:24]
            drafts[key] = Draft(
                text,
                kind="preference" if source.personal else "fact",
                origin="import",
                source=f"{name}:{first}" if first == last else f"{name}:{first}-{last}",
                personal=source.personal,
                reviewed=False,
                created_at=saved_at,
                external_id=key,
                title=title,
            )
    return [draft for draft in drafts.values() if draft.content.strip()]


def restored(frame: Exported, redactor: Redactor) -> Draft:
    """Anyone can write a file, so a note in one has no authority until it is reviewed."""
    is_turn = frame.kind == "excerpt"
    return Draft(
        _fitted(frame.content, redactor),
        kind=frame.kind,
        origin=frame.origin if is_turn and frame.origin in ("user", "agent") else "import",
        source=redactor.redact(frame.source),
        sensitivity=frame.sensitivity,
        personal=frame.personal,
        reviewed=is_turn,
        created_at=frame.created_at,
        session_id=frame.session_id,
        external_id=frame.external_id,
        destination=frame.destination and redactor.redact(frame.destination),
        title=frame.title,
    )


def _fitted(text: str, redactor: Redactor) -> str:
    """Redacted before it is cut, which could leave half a secret that no rule knows."""
    if len(text) <= MAX_FRAME_CHARS:
        return text
    return clip(redactor.redact(text[: MAX_FRAME_CHARS + MAX_SECRET_CHARS]), MAX_FRAME_CHARS)
