import numpy as np
import pytest

from nearkin.errors import NotFound
from nearkin.store.records import FIRST_USER_EXAMPLE_ID
from tests.support.errors import raises_code
from tests.support.store_records import make_tile


def test_adding_stored_tile_updates_label(store):
    first = store.digit_examples.add_examples(1, [make_tile(0), make_tile(1)], max_count=2)
    again = store.digit_examples.add_examples(7, [make_tile(0)], max_count=2)
    assert min(first.ids) >= FIRST_USER_EXAMPLE_ID
    assert (again.ids, again.new) == (first.ids[:1], 0)
    assert [example.label for example in store.digit_examples.list_examples()] == [7, 1]
    np.testing.assert_array_equal(store.digit_examples.load_tile(first.ids[1]), make_tile(1))


def test_delete_example_increments_revision(store):
    (example_id,) = store.digit_examples.add_examples(1, [make_tile(0)], max_count=2).ids
    before = store.digit_examples.get_revisions()
    store.digit_examples.delete_example(example_id)
    assert store.digit_examples.get_revisions() > before
    with pytest.raises(NotFound):
        store.digit_examples.delete_example(example_id)


def test_example_count_over_limit_rolls_back(store):
    with raises_code("too_many_lessons"):
        store.digit_examples.add_examples(1, [make_tile(0), make_tile(1)], max_count=1)
    assert store.digit_examples.list_examples() == []
