from dataclasses import replace

import pytest

from skillreview.messages import BadInput
from skillreview.method.rubric import DEFAULT


def ranked(scores):
    return [(gap.dimension, gap.gap) for gap in DEFAULT.gaps(scores)]


def test_the_weighted_gap_leads_and_not_the_lowest_score():
    assert ranked({4: 2, 8: 5}) == [(8, 11.5), (4, 4.8)]


def test_among_close_gaps_the_lowest_score_leads():
    assert ranked({5: 7, 4: 2, 6: 1}) == [(4, 4.8), (5, 5.4), (6, 3.6)]


def test_an_unmeasured_dimension_is_no_zero():
    scores = dict.fromkeys(range(1, 10), 10) | {8: None}
    assert DEFAULT.total(scores) == (77, 77)
    assert 8 not in dict(ranked(scores))


@pytest.mark.parametrize(("weight", "total"), [(6, 99), (8, 101)])
def test_weights_must_add_up_to_100(weight, total):
    with pytest.raises(BadInput, match=f"add up to {total}"):
        replace(DEFAULT, weights=DEFAULT.weights | {1: weight})
