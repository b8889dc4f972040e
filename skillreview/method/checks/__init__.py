"""One module per dimension. Each yields the deductions that its dimension's score is made of."""

from typing import NamedTuple

from skillreview.messages import Message


class Deduction(NamedTuple):
    rule: str
    row: int  # a line's index, from 0
    points: int  # 0 for a note
    message: Message
    fix: Message
