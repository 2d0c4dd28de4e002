"""The line recognizer and the optional text network, applied to crops."""

from collections.abc import Callable, Sequence

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.errors import Unavailable
from nearkin.imaging.types import Box
from nearkin.ocr.digits.recognizer import DEFAULT_OPTIONS
from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.numbers.recognizer import LineRecognizer, LineRegion, RecognitionState
from nearkin.ocr.numbers.results import NumberReading
from nearkin.ocr.numbers.scoring import build_results
from nearkin.ocr.text.recognizer import TextReading, TextRecognizer

MIN_WORD_PROBABILITY = 0.98  # in the line network's first pass, from which a crop needs no further pass
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Recognizers:
    """The recognizers for one request. The text network is loaded on first use; if that fails, `error` says why."""

    def __init__(self, lines: LineRecognizer, load_text_recognizer: Callable[[], TextRecognizer]) -> None:
        self.lines = lines
        self.error: Unavailable | None = None
        self._load_text_recognizer = load_text_recognizer

    def get_text_recognizer(self) -> TextRecognizer | None:
        if self.error is None:
            try:
                return self._load_text_recognizer()
            except Unavailable as error:
                self.error = error.with_traceback(None)
        return None

    def read_text(self, image: Pixels) -> TextReading | None:
        return recognizer.read_text(image) if (recognizer := self.get_text_recognizer()) else None

    def read_line(self, image: Pixels) -> TextReading | None:
        return recognizer.read_line(image) if (recognizer := self.get_text_recognizer()) else None

    def run_first_pass(
        self, images: Sequence[Pixels], constraints: FieldConstraints
    ) -> list[RecognitionState]:
        regions = [
            LineRegion(image, LineGeometry.from_image(image), lambda *_: Box(0, 0, 0, 0)) for image in images
        ]
        return self.lines.run_first_pass(regions, constraints)

    def read_numbers(
        self, images: Sequence[Pixels], constraints: FieldConstraints
    ) -> list[tuple[RecognitionState, NumberReading]]:
        states = self.run_first_pass(images, constraints)
        self.lines.run_refinement_passes([state for state in states if not _is_clearly_words(state)])
        return list(zip(states, build_results(self.lines, states, DEFAULT_OPTIONS), strict=True))


def sample_evenly[Item](items: Sequence[Item], max_count: int) -> list[Item]:
    """Return up to `max_count` items. The golden ratio keeps them from falling into one column of a table."""
    if len(items) <= max_count:
        return list(items)
    fractions = np.arange(max_count) * GOLDEN_RATIO % 1
    return [items[index] for index in np.unique((fractions * len(items)).astype(int)).tolist()]


def _is_clearly_words(state: RecognitionState) -> bool:
    return (
        state.transcription.reason == "not_a_digit"
        and state.hypotheses[0].probability >= MIN_WORD_PROBABILITY
    )
