"""A task is claimed once."""

from waggle.errors import Conflict
from waggle.signals.log import RETENTION
from waggle.signals.protocol import Message
from waggle.store import Store, to_micros


def claim(store: Store, message: Message) -> None:
    if message.reference_id is None:
        return
    store.change("DELETE FROM claims WHERE at < ?", to_micros(message.created_at - RETENTION))
    if holder := store.value("SELECT sender_id FROM claims WHERE reference_id = ?", message.reference_id):
        raise Conflict(f"Task {message.reference_id} is already claimed by {holder}; claim another.")
    store.change(
        "INSERT INTO claims VALUES (?, ?, ?)", message.reference_id, message.sender_id, to_micros(message.created_at)
    )
