"""Measures the rules that lift notes, on labelled conversations such as those in benchmarks/conversations.

A lifted note is right when its turn has a label whose keywords are all in its text. A reversal is right when it
overturns a note of the turn that the label names. A file of {"first", "second", "contradict"} lines scores
`contradicts` instead.
"""

import argparse
import json
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

from waggle.memory.lifting import contradicts, lift, reversed_by


@dataclass
class Score:
    right: int = 0
    found: int = 0
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"precision {_share(self.right, len(self.wrong))}  recall {_share(self.found, len(self.missed))}"

    def count(self, hits: list[list[bool]], claims: list[str], labels: list[str]) -> None:
        """Add one turn, where `hits[c][l]` says whether claim `c` matches label `l`."""
        wrong = [claim for claim, row in zip(claims, hits, strict=True) if not any(row)]
        missed = [label for index, label in enumerate(labels) if not any(row[index] for row in hits)]
        self.right += len(claims) - len(wrong)
        self.found += len(labels) - len(missed)
        self.wrong += wrong
        self.missed += missed


def _share(good: int, bad: int) -> str:
    return f"{good / (good + bad):.1%} ({good} of {good + bad})" if good + bad else "n/a"


def _matches(text: str, label: dict) -> bool:
    return all(keyword.lower() in text.lower() for keyword in label["keywords"])


def measure(conversations: list[dict]) -> tuple[dict[str, Score], list[float]]:
    """The scores of notes and of reversals, and the milliseconds that each prompt took."""
    notes, reversals, times_ms = Score(), Score(), []
    for conversation in conversations:
        standing: list[tuple[int, str]] = []
        previous: dict = {}
        for number, turn in enumerate(conversation["turns"]):
            started = time.perf_counter()
            lifted = lift(turn["user"], previous.get("assistant"), previous.get("user"))
            times_ms.append((time.perf_counter() - started) * 1000)
            where, labels = f"{conversation['id']}.{number}", turn["notes"]
            notes.count(
                [[_matches(note.text, label) for label in labels] for note in lifted],
                [f"{where} {note.text!r}" for note in lifted],
                [f"{where} {label['keywords']} in {turn['user']!r}" for label in labels],
            )

            texts = [text for _, text in standing]
            overturned = sorted({standing[index] for note in lifted for index in reversed_by(note, texts)})
            reversing = [label for label in labels if label.get("reverses") is not None]
            reversals.count(
                [[source == label["reverses"] for label in reversing] for source, _ in overturned],
                [f"{where} {turn['user']!r} overturned {text!r}" for _, text in overturned],
                [f"{where} {turn['user']!r} left {texts}" for _ in reversing],
            )
            standing = [note for note in standing if note not in overturned] + [(number, note.text) for note in lifted]
            previous = turn
    return {"notes": notes, "reversals": reversals}, times_ms


def measure_pairs(pairs: list[dict]) -> tuple[dict[str, Score], list[float]]:
    """The score of conflicts between notes, and the milliseconds that each pair took."""
    conflicts, times_ms = Score(), []
    for pair in pairs:
        started = time.perf_counter()
        claimed = contradicts(pair["first"], pair["second"])
        times_ms.append((time.perf_counter() - started) * 1000)
        shown = [f"{pair['first']!r} / {pair['second']!r}"]
        conflicts.count([[True] * pair["contradict"]] * claimed, shown * claimed, shown * pair["contradict"])
    return {"conflicts": conflicts}, times_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="JSON Lines, one conversation or pair a line")
    parser.add_argument("--verbose", action="store_true", help="list what was wrong or missed")
    arguments = parser.parse_args()
    for path in arguments.files:
        with path.open(encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines if line.strip()]
        unit, run = ("pairs", measure_pairs) if "contradict" in rows[0] else ("prompts", measure)
        scores, times_ms = run(rows)
        print(f"{path.name}: {len(times_ms)} {unit}, median {statistics.median(times_ms):.3f} ms")
        for name, score in scores.items():
            print(f"  {name:<10} {score}")
            if arguments.verbose:
                print(*(f"    wrong  {line}\n" for line in score.wrong), sep="", end="")
                print(*(f"    missed {line}\n" for line in score.missed), sep="", end="")


if __name__ == "__main__":
    main()
