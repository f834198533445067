"""However frames change between searches, the catalog that is kept up to date is the one that would be read afresh."""

import contextlib
import random

import pytest

from support.components import ROOT
from waggle.memory.catalog import PAGE, Catalog
from waggle.memory.frames import Draft
from waggle.memory.shelf import Shelf
from waggle.scan.secrets import Redactor
from waggle.store import Store


class Abandoned(Exception):
    pass


@pytest.mark.parametrize("seed", range(5))
def test_catching_up_gives_what_reading_afresh_does(tmp_path, seed):
    chance, store = random.Random(seed), Store(tmp_path / "waggle.db")
    shelf, kept = Shelf(store, Redactor(ROOT / "rules")), Catalog(store, "ours")
    store.insert("workspaces (id, root, checkout)", [("ours", "/", "/"), ("theirs", "/", "/")])

    def add(count):
        drafts = [Draft("word " * chance.randint(1, 50)) for _ in range(count)]
        shelf.add(chance.choice(["ours", "ours", "theirs"]), drafts)

    def change(count, sql, *values):
        recent = [row["seq"] for row in store.rows("SELECT seq FROM frames ORDER BY seq DESC LIMIT 300")]
        store.change_many(f"{sql} WHERE seq = ?", [(*values, seq) for seq in chance.choices(recent, k=count)])

    def search_and_roll_back(count):
        with contextlib.suppress(Abandoned), store.transaction():
            add(count)
            kept.catch_up()
            raise Abandoned

    deeds = [
        add,
        search_and_roll_back,
        lambda count: change(count, "UPDATE vectors SET vector = ?", chance.randbytes(384)),
        lambda count: change(count, "UPDATE frames SET pinned = NOT pinned"),
        lambda count: change(count, "UPDATE frames SET superseded_by = ?", chance.choice([None, "another"])),
        lambda count: change(count, "DELETE FROM frames"),
    ]
    add(PAGE - 100)
    for _ in range(60):
        for deed in chance.choices(deeds, k=chance.randint(1, 3)):
            deed(chance.choice([1, 1, 2, 5, 25, 70]))
        afresh = Catalog(store, "ours")
        assert kept.catch_up() and afresh.catch_up()
        assert kept.entries.table.tolist() == afresh.entries.table.tolist()
