"""The team's audit log as a file, one JSON object to a line. Checking it needs neither hub nor sidecar."""

import json
from collections.abc import Iterable
from typing import Any

from waggle.egress.receipts import Verdict
from waggle.wire import sha256


class AuditVerdict(Verdict):
    gaps: list[str] = []
    """Receipts that a machine numbered and the hub does not have, as after a restore from backup."""


def canonical(record: dict[str, Any]) -> str:
    """The text that is hashed: a link is the SHA-256 of the link before it followed by this."""
    return json.dumps(record, sort_keys=True, separators=(",", ":"))


def verify(lines: Iterable[bytes], known_link: str | None = None) -> AuditVerdict:
    """`known_link` is the end of an earlier export, which this one must still contain."""
    link, count, is_whole = "", 0, False
    handed_in: dict[str, int] = {}
    gaps = []

    def fault(problem: str) -> AuditVerdict:
        return AuditVerdict(ok=False, count=count, head=link, problem=problem)

    for line in filter(bytes.strip, lines):
        try:
            read = json.loads(line)
            if is_whole := read == {"count": count, "head": link}:
                continue
            record = read["record"]
            if read["link"] != sha256(link + canonical(record)):
                return fault(f"Record {count + 1} has been changed, or one before it removed.")
            if record["type"] == "receipt":
                machine, number = record["machineId"], record["number"]
                if number > (last := handed_in.get(machine, number)) + 1:
                    gaps.append(f"Receipts {last + 1} to {number - 1} of machine {machine} are missing.")
                handed_in[machine] = max(number, handed_in.get(machine, 0))
        except ValueError, KeyError, TypeError, RecursionError:
            return fault(f"What follows record {count} is not the next record of this export.")
        link, count = read["link"], count + 1
        known_link = None if known_link == link else known_link
    if not is_whole:
        return fault("The export has been cut short.")
    if known_link:
        return fault(f"The chain does not pass through {known_link}, so it has been rewritten since.")
    return AuditVerdict(ok=True, count=count, head=link, gaps=gaps)
