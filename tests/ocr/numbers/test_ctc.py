import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.ocr.numbers.beam_search import BEAM_WIDTH
from nearkin.ocr.numbers.ctc import decode_ctc_beam
from nearkin.ocr.numbers.vocabulary import VOCABULARY


def pad_classes(probabilities):
    return np.pad(probabilities, ((0, 0), (0, len(VOCABULARY) - len(probabilities[0]))))


@given(seed=st.integers(0, 999), frame_count=st.integers(1, 3))
def test_beam_search_matches_exhaustive_sum_over_paths(seed, frame_count):
    probabilities = pad_classes(
        0.9 * np.random.default_rng(seed).dirichlet(np.ones(3), frame_count) + 0.1 / 3
    )
    expected = Counter()
    for path in itertools.product(range(3), repeat=frame_count):
        labels = "".join(VOCABULARY[index] for index, _ in itertools.groupby(path) if index)
        expected[labels] += probabilities[range(frame_count), path].prod()
    actual = {hypothesis.labels: hypothesis.probability for hypothesis in decode_ctc_beam(probabilities, 0)}
    assert actual == pytest.approx(dict(expected.most_common(BEAM_WIDTH)), rel=1e-5)
    best = decode_ctc_beam(probabilities)[0]
    assert best.probability == pytest.approx(expected[best.labels], abs=0.01)
    assert best.probability == pytest.approx(max(expected.values()), abs=0.01)


def test_beam_search_splits_repeats_at_blanks_and_reports_peak_frames():
    ones = np.array([0, 0.7, 0.99, 0.8, 0, 0.99, 0])
    best = decode_ctc_beam(pad_classes(np.column_stack([1 - ones, 0 * ones, ones])))[0]
    assert (best.labels, best.frames) == ("11", (2, 5))
