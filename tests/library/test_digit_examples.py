import numpy as np
import pytest

from nearkin.ocr.digits.recognizer import DigitOptions
from nearkin.store.records import FIRST_USER_EXAMPLE_ID, UserExampleRows
from tests.support.errors import raises_code


@pytest.fixture(scope="module")
def reference_digits(recognizer):
    return recognizer.reference_set.get_tiles(np.arange(3000)), recognizer.reference_set.labels[:3000]


def test_example_changes_prediction_of_similar_tile(library, reference_digits):
    tiles, labels = reference_digits
    seven = tiles[labels == 7][0, :, ::-1]  # mirrored, so unlike any reference digit
    thinner = np.where(seven > 90, seven, 0)
    assert library.read_digit(thinner).guess != 4
    (example_id,) = library.teach(4, seven).ids
    reading = library.read_digit(thinner)
    assert (reading.digit, reading.neighbors[0].id, reading.neighbors[0].source) == (4, example_id, "taught")


def test_conflicting_label_requires_force(library, sample):
    with raises_code("lesson_conflicts"):
        library.teach(1, sample("digit"))
    assert library.lessons() == []
    library.teach(1, sample("digit"), force=True)
    assert library.read_digit(sample("digit")).digit == 1
    library.teach(7, sample("digit"))
    assert (library.read_digit(sample("digit")).digit, len(library.lessons())) == (7, 1)


def test_mislabeled_examples_do_not_change_reference_tiles(recognizer, reference_digits):
    tiles, labels = reference_digits
    binarized = np.where(tiles[:100] > 120, 255, 0).astype(np.uint8)
    rows = UserExampleRows(FIRST_USER_EXAMPLE_ID + np.arange(100), (labels[:100] + 1) % 10, binarized)
    taught = recognizer.with_user_examples(recognizer.tuned.embed_user_examples(rows))
    assert taught.classify_tiles(binarized).guesses.tolist() == rows.labels.tolist()
    assert (
        taught.classify_tiles(tiles, DigitOptions()).guesses.tolist()
        == recognizer.classify_tiles(tiles).guesses.tolist()
    )


def test_other_client_sees_each_change(open_client, reference_digits):
    teacher, other = open_client(), open_client()
    flipped_tiles = np.ascontiguousarray(reference_digits[0][:3, ::-1])

    def list_taught_neighbors():
        return [
            (neighbor.id, neighbor.label)
            for tile in flipped_tiles
            for neighbor in other.read_digit(tile, k=1).neighbors
            if neighbor.source == "taught"
        ]

    first, second = teacher.teach(4, *flipped_tiles[:2], force=True).ids
    assert list_taught_neighbors() == [(first, 4), (second, 4)]
    teacher.teach(5, flipped_tiles[0], force=True)
    teacher.forget(second)
    (third,) = teacher.teach(6, flipped_tiles[2], force=True).ids
    assert list_taught_neighbors() == [(first, 5), (third, 6)]
