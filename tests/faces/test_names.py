import pytest

from nearkin.store.records import NewFace
from tests.support.faces import generate_embedding

NAMES = [
    "Søren Kierkegaard",
    "Łukasz Đorđević",
    "Æsa Þórsdóttir",
    "Zoë O\u2019Brien",
    "I\u015f\u0131k Weiß",
    "李雷",
    "Ada 10",
    "Ada 2",
]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("soren", ["Søren Kierkegaard"]),
        ("Kierkegaard, SØR", ["Søren Kierkegaard"]),
        ("dordevic lukasz", ["Łukasz Đorđević"]),
        ("aesa thors", ["Æsa Þórsdóttir"]),
        ("o'brien  zoe", ["Zoë O\u2019Brien"]),
        ("isik weiss", ["I\u015f\u0131k Weiß"]),
        ("雷", ["李雷"]),
        ("ada", ["Ada 2", "Ada 10"]),
        ("soren ada", []),
    ],
)
def test_search_ignores_case_diacritics_and_word_order(open_client, search, expected):
    client = open_client()
    faces = [NewFace(name, b"", generate_embedding(index)) for index, name in enumerate(NAMES)]
    client.store.galleries.add_faces("default", "photo", faces)
    assert [person.name for person in client.people(search=search)] == expected
