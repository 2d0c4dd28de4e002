"""Every public name of a release still exists."""

from pathlib import Path

import pytest

from tests.support.public_surface import list_public_names


@pytest.mark.parametrize("snapshot", sorted(Path(__file__).parent.glob("*.txt")), ids=lambda path: path.stem)
def test_released_names_are_kept(snapshot):
    assert sorted(set(snapshot.read_text().splitlines()) - set(list_public_names())) == []
