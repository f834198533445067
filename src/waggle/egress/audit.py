"""Receipts as files that can be handed to someone else."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from waggle.egress.receipts import Receipt

COLUMNS = (
    *("at", "destination", "path", "workspaceId", "frameIds", "sensitivity", "runId", "id", "hash", "link", "text"),
    "workspace",
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_json(receipts: Iterable[Receipt]) -> Iterator[str]:
    yield '{"receipts": ['
    for number, receipt in enumerate(receipts):
        yield (", " if number else "") + receipt.model_dump_json()
    yield "]}\n"


def as_csv(receipts: Iterable[Receipt], names: Mapping[str, str]) -> Iterator[str]:
    """`names` are those of the workspaces, whose ids tell a reader nothing."""
    yield "\ufeff"  # Without it Excel does not read UTF-8.
    records = (each.model_dump(mode="json") | {"workspace": names.get(each.workspace_id)} for each in receipts)
    for row in chain([COLUMNS], ([_cell(record[name]) for name in COLUMNS] for record in records)):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(row)
        yield line.getvalue()


def _cell(value: str | list[str] | None) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = " ".join(value) if isinstance(value, list) else value or ""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
