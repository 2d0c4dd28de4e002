"""The repository of the digit examples that users taught."""

import time
from collections.abc import Iterable, Iterator

import numpy as np
import sqlalchemy as sa

from nearkin.core.arrays import Pixels
from nearkin.errors import Conflict, NotFound
from nearkin.runtime.scheduler import release_cpu_slot
from nearkin.store.database import Database
from nearkin.store.merging import INCREMENT_EXAMPLES_REVISION, merge_digit_examples
from nearkin.store.records import FIRST_USER_EXAMPLE_ID, Added, Lesson, UserExampleRows
from nearkin.store.schema import digit_examples, state

# A reader may cache a revision for this long. Each change waits as long before it returns, so every later request
# sees it on every worker.
READ_LEASE_S = 0.025
FETCH_BATCH_SIZE = 2000  # tiles; about 1.6 MB
REVISIONS_QUERY = sa.select(state.c.lessons_revision, state.c.lessons_forgotten)


class DigitExampleRepository:
    """Each change is one transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get_revisions(self) -> tuple[int, int]:
        """Return a counter that increases with every change, and one that increases with every deletion."""
        rows = self._database.fetch_rows(REVISIONS_QUERY)
        return (rows[0][0], rows[0][1]) if rows else (0, 0)

    def iter_changed_examples(self, after_revision: int) -> Iterator[UserExampleRows]:
        """Yield batches of the examples that were added or relabeled after `after_revision`."""
        columns = digit_examples.c
        query = sa.select(columns.id, columns.label, columns.tile).where(columns.revision > after_revision)
        query = query.order_by(columns.id).limit(FETCH_BATCH_SIZE)
        last_id = 0
        while rows := self._database.fetch_rows(query.where(columns.id > last_id)):
            row_ids, labels, tiles = zip(*rows, strict=True)
            example_ids = np.array(row_ids) + FIRST_USER_EXAMPLE_ID
            yield UserExampleRows(example_ids, np.array(labels, np.uint8), _decode_tiles(b"".join(tiles)))
            last_id = row_ids[-1]

    def list_examples(self) -> list[Lesson]:
        """Return all examples, oldest first."""
        query = sa.select(digit_examples.c.id, digit_examples.c.label).order_by(digit_examples.c.id)
        return [
            Lesson(row_id + FIRST_USER_EXAMPLE_ID, label)
            for row_id, label in self._database.fetch_rows(query)
        ]

    def load_tile(self, example_id: int) -> Pixels:
        """Return an example's tile (28, 28)."""
        query = sa.select(digit_examples.c.tile).filter_by(id=example_id - FIRST_USER_EXAMPLE_ID)
        if not (rows := self._database.fetch_rows(query)):
            raise _build_not_found_error(example_id)
        return _decode_tiles(rows[0][0]).reshape(28, 28)

    def add_examples(self, label: int, tiles: Iterable[Pixels], *, max_count: int) -> Added:
        """Store tiles (28, 28). A tile that is already stored takes the new label."""
        with self._database.begin_write() as connection:
            added = merge_digit_examples(
                connection, ((label, tile.tobytes()) for tile in tiles), update_labels=True
            )
            count_query = sa.select(sa.func.count()).select_from(digit_examples)
            if added.new and connection.execute(count_query).scalar_one() > max_count:
                raise Conflict(
                    "too_many_lessons",
                    f"At most {max_count:,} digits can be taught (NEARKIN_MAX_LESSONS). Delete some first.",
                )
        wait_for_lease_expiry()
        return added

    def delete_example(self, example_id: int) -> bool:
        """Delete an example. Return whether its copies in the database's log are already purged."""
        with self._database.begin_erasure() as connection:
            deletion = digit_examples.delete().filter_by(id=example_id - FIRST_USER_EXAMPLE_ID)
            if not connection.execute(deletion).rowcount:
                raise _build_not_found_error(example_id)
            connection.execute(
                INCREMENT_EXAMPLES_REVISION.values(lessons_forgotten=state.c.lessons_forgotten + 1)
            )
        wait_for_lease_expiry()
        return self._database.purge_deleted_keys()


def wait_for_lease_expiry() -> None:
    with release_cpu_slot():
        time.sleep(READ_LEASE_S)


def _decode_tiles(data: bytes) -> Pixels:
    return np.frombuffer(data, np.uint8).reshape(-1, 28, 28)


def _build_not_found_error(example_id: int) -> NotFound:
    return NotFound(
        "example_not_found", f"No taught digit has id {example_id}. GET /digits/examples lists them."
    )
