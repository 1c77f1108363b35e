"""Score distributions, against their definition in exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minigds.registry.distributions import score_distribution


def width(score):
    return Fraction(2) ** max(math.frexp(score)[1] - 18, -1074)


@given(st.lists(st.floats(0, 1e300) | st.floats(0, 4) | st.just(0.0), min_size=1, max_size=30))
def test_scores_are_rounded_to_their_buckets(scores):
    unit = min((width(score) for score in scores if score), default=0)
    buckets = [(Fraction(s) // width(s) * width(s), width(s)) if s else (0, unit) for s in scores]
    buckets.sort()
    given_scores = np.array(scores)
    found = score_distribution(given_scores)
    assert given_scores.tolist() == scores
    assert (found["min"], found["max"]) == (buckets[0][0], sum(buckets[-1]))
    assert found["p50"] == float(sum(buckets[(len(scores) - 1) // 2]) - unit)
    middles = [low + (own / 2 if own != unit else 0) for low, own in buckets]
    assert found["mean"] == pytest.approx(float(sum(middles) / len(scores)), rel=1e-12, abs=1e-320)


@pytest.mark.parametrize("score", [-1.0, math.inf, math.nan])
def test_a_score_without_a_bucket_gives_no_histogram(score):
    assert list(score_distribution(np.array([1.0, score, 2.0]))) == ["Error"]
