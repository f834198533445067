"""Turns hook events into excerpts, notes and entries in the feed."""

from dataclasses import dataclass, replace

from waggle.dispatch.hooks.journal import tells_more
from waggle.dispatch.hooks.sessions import Occurrence, Session
from waggle.dispatch.hooks.taking_over import session_taken_over
from waggle.egress.brief import without_memories
from waggle.egress.receipts import Receipts
from waggle.memory import Memory
from waggle.memory.frames import MAX_FRAME_CHARS, Draft, Frame, Sensitivity, excerpt_key, strictest
from waggle.memory.lifting import Lifted, importance, lift, restates, reversed_by
from waggle.scan.secrets import Redactor
from waggle.signals.log import Activity, SignalLog
from waggle.signals.protocol import Post
from waggle.wire import clip, one_line, sha256

RELATED_NOTES = 20
SCANNED_CHARS = 2000


@dataclass(frozen=True)
class Capture:
    memory: Memory
    log: SignalLog
    receipts: Receipts
    redactor: Redactor

    def record(self, seen: Occurrence, session: Session, *, emits: bool) -> None:
        event = seen.event
        if session.folder is None or (event.type == "session-start" and not event.opens_context):
            session.folder = str(event.cwd)
        session.exposure = strictest([session.exposure, self._exposure(seen)])
        if event.limit:
            session.journal.limit = event.limit.message
            self._report(seen, "agent:limited", event.limit.message)
        match event.type:
            case "session-start":
                self._report(seen, "session:started", f"{seen.tool} session started")
            case "session-end":
                self._report(seen, "session:ended", f"{seen.tool} session ended")
            case "pre-tool-use" | "post-tool-use":
                self._tool_call(seen, session)
            case "user-prompt-submit":
                self._prompt(seen, session)
            case "stop":
                self._answer(seen, session, emits)
            case "pre-compact" if emits:
                self._discovery(seen, f"{seen.tool} is compacting a long session", "high", session.note_ids)

    def _tool_call(self, seen: Occurrence, session: Session) -> None:
        event = seen.event
        session.journal.add(event, seen.at, self.redactor)
        call = sha256(ascii((event.step_id, event.tool_name, event.text)))[:8]
        if call not in session.calls or not (event.step_id or tells_more(event)):
            session.calls.append(call)
            self._report(seen, "tool:called", f"{event.tool_name or 'tool'} {event.text}")

    def _prompt(self, seen: Occurrence, session: Session) -> None:
        session.turn_note_ids, session.journal.limit = [], None
        if earlier_id := session_taken_over(seen.event.text):  # Waggle typed it.
            session.continues = earlier_id
            return
        if (prompt := self._excerpt(seen, "user")) is None:
            return
        self._report(seen, "prompt:submitted", prompt.content, frameId=prompt.id)
        previous = {frame.origin: frame for frame in self.memory.shelf.get(session.last_exchange)}
        answer, question = (previous[origin].content if origin in previous else None for origin in ("agent", "user"))
        inherited = strictest(frame.sensitivity for frame in previous.values())
        for lifted in lift(prompt.content, answer, question):
            note_id = self._note(seen, lifted, session, inherited if lifted.accepted else "normal")
            for ids in (session.turn_note_ids, session.note_ids, session.told):
                ids.append(note_id)
        session.last_exchange = [prompt.id]

    def _note(self, seen: Occurrence, lifted: Lifted, session: Session, sensitivity: Sensitivity) -> str:
        """Store what was lifted unless it is known already, and retire whatever it overturns."""
        shelf = self.memory.shelf
        hits = self.memory.search.find_notes(seen.workspace_id, lifted.text, RELATED_NOTES)
        related = {frame.id: frame for frame in [*(hit.frame for hit in hits), *shelf.get(session.note_ids)]}
        earlier = sorted(filter(_is_overturnable, related.values()), key=lambda frame: frame.created_at)
        if known := next(
            (each for each in earlier if each.origin == "user" and restates(lifted.text, each.content)), None
        ):
            return known.id
        draft = Draft(
            lifted.text,
            kind=lifted.kind,
            source=f"user, in {seen.tool}",
            sensitivity=sensitivity,
            created_at=seen.at,
            session_id=seen.event.session_id,
            external_id=excerpt_key(seen.event.session_id, "note", lifted.text),
            supersedes=[earlier[index].id for index in reversed_by(lifted, [frame.content for frame in earlier])],
        )
        return shelf.add(seen.workspace_id, [draft])[0]

    def _answer(self, seen: Occurrence, session: Session, emits: bool) -> None:
        session.knows_personal |= self.memory.shelf.any_personal(session.told)
        if (answer := self._excerpt(seen, "agent")) is None:
            return
        session.last_exchange = [*session.last_exchange[:1], answer.id]
        self._report(seen, "turn:ended", answer.content, frameId=answer.id)
        level = importance(answer.content)
        if emits and (level != "normal" or session.turn_note_ids):
            frame_ids = [answer.id, *session.turn_note_ids]
            self._discovery(seen, one_line(answer.content, 200), level.replace("normal", "high"), frame_ids)

    def _excerpt(self, seen: Occurrence, speaker: str) -> Frame | None:
        text = clip(without_memories(seen.event.text).strip(), MAX_FRAME_CHARS)
        if not text:
            return None
        draft = Draft(
            text,
            kind="excerpt",
            source=f"user, in {seen.tool}",
            created_at=seen.at,
            session_id=seen.event.session_id,
            external_id=excerpt_key(seen.event.session_id, speaker, text),
            destination=seen.audience.destination,
        )
        if speaker == "agent":
            draft = replace(draft, origin="agent", source=seen.tool, sensitivity=self._exposure(seen))
        return self.memory.shelf.get(self.memory.shelf.add(seen.workspace_id, [draft]))[0]

    def _exposure(self, seen: Occurrence) -> Sensitivity:
        return self.receipts.exposure(seen.workspace_id, seen.audience.destination)

    def _report(self, seen: Occurrence, kind: str, text: str, **more: str) -> None:
        # Redacted before it is cut, which could leave half a secret that no rule knows.
        line = one_line(self.redactor.redact(text[:SCANNED_CHARS]), 240)
        metadata = {"tool": seen.tool, "sessionId": seen.event.session_id, "event": seen.event.type, **more}
        self.log.report(Activity(kind, line, seen.workspace_id, metadata), self._exposure(seen))

    def _discovery(self, seen: Occurrence, topic: str, level: str, frame_ids: list[str]) -> None:
        content = {
            "topic": topic,
            "tool": seen.tool,
            "eventType": seen.event.type,
            "importance": level,
            "sessionId": seen.event.session_id,
            "workspaceId": seen.workspace_id,
            "frameIds": frame_ids,
        }
        posts = self.log.cleaned([Post("broadcast", "discovery", content, sender_id=f"{seen.tool}-hook")])
        self.log.append(posts, [seen.workspace_id], self._exposure(seen))


def _is_overturnable(frame: Frame) -> bool:
    return frame.origin in ("user", "agent") and not frame.superseded_by
