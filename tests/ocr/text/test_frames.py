from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest

from nearkin.ocr.text.frames import Frames, fold_case, fold_case_and_accents

CHARACTERS = ["", "e", "E", "é", "b", " "]


@pytest.mark.parametrize("fold", [fold_case, fold_case_and_accents])
def test_score_texts_equals_sum_over_all_alignments(fold):
    probabilities = np.random.default_rng(0).dirichlet(np.ones(len(CHARACTERS)), 4)
    expected = defaultdict(float)
    for path in product(range(len(CHARACTERS)), repeat=4):
        text = "".join(label for label, _ in groupby(fold(CHARACTERS[index]) for index in path))
        expected[text] += probabilities[range(4), path].prod()
    scores = Frames(CHARACTERS, probabilities).score_texts(list(expected), fold)
    np.testing.assert_allclose(np.exp(scores), list(expected.values()), rtol=1e-4)


def test_score_texts_ranks_absent_characters_above_impossible_lengths():
    frames = Frames(CHARACTERS, np.eye(6)[[1, 4]])
    exact, absent, too_long = frames.score_texts(["E b", "ex", "ebeb"], fold_case)
    assert exact == pytest.approx(0, abs=1e-4)
    assert exact > absent > too_long == -np.inf


def test_decode_best_path_collapses_repeats_and_trims_spaces():
    assert Frames(CHARACTERS, np.eye(6)[[5, 4, 1, 1, 0, 1, 5, 0, 5, 2]]).decode_best_path() == "bee E"
