"""A digit recognizer that includes the examples taught on any worker."""

import threading
import time
from collections.abc import Sequence
from functools import reduce

import numpy as np

from nearkin.errors import BadInput, Conflict, Unavailable
from nearkin.imaging.types import ImageSource
from nearkin.ocr.characters.pipeline import extract_example_tiles
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.ocr.digits.user_examples import UserExamples
from nearkin.store import Store
from nearkin.store.digit_examples import READ_LEASE_S
from nearkin.store.records import Added

RETRY_INTERVAL_S = 2  # after a database error, so that predictions do not each wait for a connection
MIN_CONFLICT_CONFIDENCE = (
    0.98  # a label that contradicts such a reading is more likely a typo than a correction
)


class UserExampleCache:
    """While the database is unavailable, the recognizer keeps the examples that were last loaded."""

    def __init__(self, base_recognizer: DigitRecognizer, store: Store) -> None:
        self._base_recognizer = self._recognizer = base_recognizer
        self._repository = store.digit_examples
        self._revisions = 0, 0
        self._expiry_time = 0.0
        self._load_lock = threading.Lock()

    def get_cached_recognizer(self) -> DigitRecognizer | None:
        """Return the recognizer, or None if its read lease has expired."""
        return self._recognizer if time.monotonic() < self._expiry_time else None

    def get_recognizer(self) -> DigitRecognizer:
        """Return the recognizer with every example taught so far."""
        if recognizer := self.get_cached_recognizer():
            return recognizer
        start_time = time.monotonic()
        try:
            if (revisions := self._repository.get_revisions()) != self._revisions:
                with self._load_lock:
                    self._load_changes(revisions)
            self._expiry_time = start_time + READ_LEASE_S
        except Unavailable:
            self._expiry_time = time.monotonic() + RETRY_INTERVAL_S
        return self._recognizer

    def add_examples(
        self, label: int, sources: Sequence[ImageSource], *, force: bool, max_count: int
    ) -> Added:
        """Store each image as an example of `label`, atomically."""
        if label not in range(10):
            raise BadInput("bad_label", "label must be one digit, from 0 to 9.", parameter="label")
        examples = list(extract_example_tiles(self._base_recognizer, sources))
        for source, (_, reading) in zip(sources, examples, strict=True):
            if reading.guess != label and reading.confidence >= MIN_CONFLICT_CONFIDENCE and not force:
                raise Conflict(
                    "lesson_conflicts",
                    f"{source.name} is clearly the digit {reading.guess}, not {label}, so nothing was taught. "
                    "If the label is correct, add force=true.",
                    source=source.name,
                    guess=reading.guess,
                    overrides=["force"],
                )
        added = self._repository.add_examples(int(label), [tile for tile, _ in examples], max_count=max_count)
        self._expiry_time = 0
        self.get_recognizer()
        return added

    def _load_changes(self, revisions: tuple[int, int]) -> None:
        if revisions <= self._revisions:  # another thread loaded them first
            return
        changed_rows = self._repository.iter_changed_examples(self._revisions[0])
        changes = map(self._base_recognizer.tuned.embed_user_examples, changed_rows)
        examples = reduce(UserExamples.merge_changes, changes, self._recognizer.tuned.user_examples)
        if revisions[1] != self._revisions[1]:
            stored_ids = [example.id for example in self._repository.list_examples()]
            examples = examples.select_rows(np.isin(examples.ids, stored_ids))
        self._recognizer, self._revisions = self._base_recognizer.with_user_examples(examples), revisions
