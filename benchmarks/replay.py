"""Replays recorded judges through the product's own rules.

python -m benchmarks.replay VOTES.tsv

The columns are subset, item, gold, model, prompt, winner_when_1_first and winner_when_2_first.
Each of a model's prompts plays one judge. Every pair is played with each answer as the new one.
"""

import csv
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import get_args

from skillreview.method import panel
from skillreview.method.panel import Choice, Rule, Seat

GOOD_SHARE = 0.14  # of candidates, for the columns that mix good and bad edits
DRAWS = 50
ORDERS = ("winner_when_1_first", "winner_when_2_first")

Judge = dict[str, str]


def play(rule: Rule, judges: list[Judge], new: str) -> tuple[str, int]:
    ballots: dict[Seat, Choice] = {}
    while seat := panel.next_seat(rule, ballots):
        first = new if seat.new_first else "21"[int(new) - 1]
        winner = judges[seat.judge - 1][f"winner_when_{first}_first"]
        ballots[seat] = "better" if winner == new else "worse"
    advice = panel.advise(rule, ballots)
    assert advice is not None
    return advice.verdict, len(ballots)


def replay(rule: Rule, items: list[list[Judge]]) -> list[str]:
    chance = random.Random(0)
    good: Counter[str] = Counter()
    bad: Counter[str] = Counter()
    for judges in items * DRAWS:
        drawn = chance.sample(judges, panel.MOST_JUDGES)
        for new in "12":
            verdict, calls = play(rule, drawn, new)
            (good if new == judges[0]["gold"] else bad).update({verdict: 1, "calls": calls})
    plays = len(items) * DRAWS
    unsure, calls_made = (
        (GOOD_SHARE * good[k] + (1 - GOOD_SHARE) * bad[k]) / plays for k in ("unsure", "calls")
    )
    shares = [bad["keep"] / plays, good["revert"] / plays, good["keep"] / plays, unsure]
    return [*(f"{share:.1%}" for share in shares), f"{calls_made:.2f}"]


def main() -> None:
    by_model: dict[str, dict[tuple[str, str], list[Judge]]] = defaultdict(lambda: defaultdict(list))
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if all(row[order] for order in ORDERS):  # a failed call is no vote
                by_model[row["model"]][row["subset"], row["item"]].append(row)
    print(
        "| Model | Rule | Bad, advised keep | Good, advised revert | Good, advised keep "
        "| Unsure | Calls |"
    )
    print("|---" * 7 + "|")
    for model, items in sorted(by_model.items()):
        usable = [judges for judges in items.values() if len(judges) >= panel.MOST_JUDGES]
        for rule in reversed(get_args(Rule)):
            print(f"| {model} | {rule} | {' | '.join(replay(rule, usable))} |")


main()
