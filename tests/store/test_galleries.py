from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nearkin.errors import Conflict, NotFound
from nearkin.store.records import GallerySummary, Person
from tests.support.store_records import make_face


def test_faces_round_trip(store):
    new_faces = [make_face("Ada", 1), make_face("'; DROP TABLE faces; -- /李\n", 2)]
    added = store.galleries.add_faces("g", "photo", new_faces)
    uid = store.galleries.get_state("g").uid
    rows = store.galleries.load_faces(uid)
    assert (rows.ids, rows.names) == (added.ids, [entry.name for entry in new_faces])
    np.testing.assert_array_equal(rows.features, [entry.features for entry in new_faces])
    assert store.galleries.load_crop("g", added.ids[1]) == new_faces[1].crop
    assert store.galleries.load_faces(uid, after_id=added.ids[0]).ids == added.ids[1:]
    assert store.galleries.load_faces(uid, after_id=added.ids[1]).ids == []
    assert store.galleries.list_summaries() == [GallerySummary("g", "photo", 2, 2)]


def test_duplicate_crop_is_stored_once(store):
    first = store.galleries.add_faces("g", "photo", [make_face("Ada", 1), make_face("Ada", 1)])
    before = store.galleries.get_state("g")
    again = store.galleries.add_faces("g", "photo", [make_face("Ada", 1)])
    assert (first.new, again.new) == (1, 0)
    assert first.ids == again.ids * 2
    assert store.galleries.get_state("g") == before


def test_add_faces_is_atomic(store):
    def iter_faces_then_fail():
        yield make_face("Ada", 1)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        store.galleries.add_faces("g", "photo", iter_faces_then_fail())
    assert store.galleries.list_summaries() == []


def test_feature_type_cannot_change(store):
    assert store.galleries.create_gallery("g", "classic")
    assert not store.galleries.create_gallery("g", "classic")
    with pytest.raises(Conflict):
        store.galleries.add_faces("g", "photo", [make_face("Ada", 1)])


def test_list_people_groups_face_ids(store):
    ids = store.galleries.add_faces(
        "g", "photo", [make_face(name, seed) for seed, name in enumerate("cbab")]
    ).ids
    assert store.galleries.list_people("g") == [
        Person("c", ids[:1]),
        Person("b", ids[1::2]),
        Person("a", ids[2:3]),
    ]


def test_merge_and_face_erasure_keep_other_face_ids(store):
    new_faces = [make_face("Ada", 1), make_face("Ada", 2), make_face("Bo", 3), make_face("Bo", 1)]
    ids = store.galleries.add_faces("g", "photo", new_faces).ids
    with pytest.raises(Conflict):
        store.galleries.rename_person("g", "Bo", "Ada", merge=False)
    store.galleries.rename_person("g", "Bo", "Ada", merge=True)
    store.galleries.erase_face("g", ids[1])
    assert store.galleries.list_people("g") == [Person("Ada", [ids[0], ids[2]])]
    assert store.galleries.load_crop("g", ids[2]) == new_faces[2].crop
    assert store.galleries.add_faces("g", "photo", [make_face("Ada", 3)]).new == 0


def test_erasure_increments_revision_and_ids_are_not_reused(store):
    ids = store.galleries.add_faces(
        "g", "photo", [make_face("Ada", 1), make_face("Bo", 2), make_face("Bo", 3)]
    ).ids
    store.galleries.erase_face("g", ids[2])
    store.galleries.erase_person("g", "Bo")
    state = store.galleries.get_state("g")
    assert (state.revision, state.erasures) == (3, 2)
    assert store.galleries.list_face_ids(state.uid) == ids[:1]
    assert store.galleries.add_faces("g", "photo", [make_face("Cy", 4)]).ids[0] > ids[2]
    store.galleries.erase_gallery("g", with_people=True)
    assert store.galleries.list_face_ids(state.uid) == []
    store.galleries.create_gallery("g", "photo")
    assert store.galleries.get_state("g").uid != state.uid


def test_faces_are_scoped_to_their_gallery(store):
    (face_id,) = store.galleries.add_faces("g", "photo", [make_face("Ada", 1)]).ids
    store.galleries.create_gallery("other", "photo")
    for call, target in (("load_crop", face_id), ("erase_face", face_id), ("erase_person", "Ada")):
        with pytest.raises(NotFound):
            getattr(store.galleries, call)("other", target)


def test_parallel_writers_lose_nothing(store):
    with ThreadPoolExecutor(6) as pool:
        results = list(
            pool.map(lambda i: store.galleries.add_faces("g", "photo", [make_face("Ada", i // 2)]), range(24))
        )
    assert sum(result.new for result in results) == 12
    assert store.galleries.get_state("g").revision == 12


def test_move_face_keeps_its_id_and_removes_empty_person(store):
    new_faces = [make_face("Ada", 1), make_face("Ada", 2), make_face("Bo", 3)]
    ids = store.galleries.add_faces("g", "photo", new_faces).ids
    store.galleries.move_face("g", ids[1], "Cy")
    store.galleries.move_face("g", ids[2], "Ada")
    assert store.galleries.list_people("g") == [Person("Ada", [ids[0], ids[2]]), Person("Cy", [ids[1]])]
    assert store.galleries.list_summaries()[0].people == 2
    assert store.galleries.load_crop("g", ids[1]) == new_faces[1].crop
