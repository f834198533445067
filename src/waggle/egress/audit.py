"""Receipts as files that can be handed to someone else."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from waggle.egress.receipts import Receipt

COLUMNS = ("at", "destination", "path", "workspaceId", "frameIds", "sensitivity", "runId", "id", "hash", "link", "text")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_json(receipts: Iterable[Receipt]) -> Iterator[str]:
    yield '{"receipts": ['
    for number, receipt in enumerate(receipts):
        yield (", " if number else "") + receipt.model_dump_json()
    yield "]}\n"


def as_csv(receipts: Iterable[Receipt]) -> Iterator[str]:
    yield "\ufeff"  # Without it Excel does not read UTF-8.
    records = (receipt.model_dump(mode="json") for receipt in receipts)
    for row in chain([COLUMNS], ([_cell(record[name]) for name in COLUMNS] for record in records)):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(row)
        yield line.getvalue()


def _cell(value: str | list[str] | None) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = " ".join(value) if isinstance(value, list) else value or ""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
