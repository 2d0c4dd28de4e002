"""The text recognizer: a crop in, its text and per-frame probabilities out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.ocr.text.frames import Frames, fold_case, fold_case_and_accents
from nearkin.ocr.text.line_splitting import split_lines
from nearkin.runtime.scheduler import iter_with_checkpoints

INPUT_HEIGHT_PX = 48
FRAME_STRIDE_PX = 8
MIN_INPUT_WIDTH_PX = 32
MAX_INPUT_WIDTH_PX = 2400  # about 130 characters; longer lines are compressed
MAX_LINE_COUNT = 10  # bounds the time for a crop of noise or of running text
MIN_TEXT_CONFIDENCE = 0.6  # from this probability, a text is accepted
LEADER_PATTERN = re.compile(
    r"(?<=[^\W\d]) ?(?:(?:\. ?){2,}|…)[.… ]*$"
)  # the dots that lead from a label to its row


class TextNetwork(Protocol):
    """A CTC network from (1, 3, 48, w) pixels in [-1, 1] to one array of probabilities (1, w / 8, classes)."""

    def __call__(self, values: Floats) -> Sequence[Floats]: ...


@dataclass(frozen=True, slots=True)
class TextReading:
    """The `text` of a crop, with its lines joined by spaces.

    `confidence` is the network's probability of `text`, regardless of case and spaces.
    """

    text: str
    confidence: float
    line_count: int
    frames: Frames

    @property
    def is_confident(self) -> bool:
        return bool(self.text) and self.confidence >= MIN_TEXT_CONFIDENCE

    def score_texts(self, texts: Sequence[str], fold: Callable[[str], str] = fold_case_and_accents) -> Floats:
        """Return the log probability (len(texts),) that the crop shows each text."""
        return self.frames.score_texts(texts, fold)


EMPTY_TEXT_READING = TextReading("", 0.0, 0, Frames([""], np.ones((1, 1), np.float32)))


@dataclass(frozen=True, slots=True)
class TextRecognizer:
    """Thread-safe. `alphabet` has one entry per class: the blank "", the characters, and the space."""

    network: TextNetwork
    alphabet: Sequence[str]

    def read_text(self, image: Pixels) -> TextReading:
        """Read all lines of a dark-on-light gray `image` (h, w) that has no ruling lines."""
        lines = split_lines(image)
        if not 0 < len(lines) <= MAX_LINE_COUNT:
            return EMPTY_TEXT_READING
        return self._read_lines(lines)

    def read_line(self, image: Pixels) -> TextReading:
        """Read a crop (h, w) of one line as it is. Unlike trimming, this keeps faint marks at its ends."""
        return self._read_lines([image])

    def _read_lines(self, lines: Sequence[Pixels]) -> TextReading:
        space_frame = np.eye(1, len(self.alphabet), len(self.alphabet) - 1, np.float32)
        outputs = [
            part for line in iter_with_checkpoints(lines) for part in (space_frame, self._run_network(line))
        ]
        frames = Frames.from_network_output(self.alphabet, np.concatenate(outputs[1:]))
        text, leader_count = LEADER_PATTERN.subn("", frames.decode_best_path())
        confidence = float(np.exp(frames.score_texts([text], _fold_dots if leader_count else fold_case)[0]))
        return TextReading(text, min(round(confidence, 4), 1.0), len(lines), frames)

    def _run_network(self, line: Pixels) -> Floats:
        frame_count = round(line.shape[1] * INPUT_HEIGHT_PX / len(line) / FRAME_STRIDE_PX)
        width = min(max(frame_count * FRAME_STRIDE_PX, MIN_INPUT_WIDTH_PX), MAX_INPUT_WIDTH_PX)
        interpolation = cv2.INTER_AREA if len(line) > INPUT_HEIGHT_PX else cv2.INTER_CUBIC
        resized = cv2.resize(line, (width, INPUT_HEIGHT_PX), interpolation=interpolation)
        values = resized.astype(np.float32) / 127.5 - 1
        probabilities: Floats = self.network(np.stack([values] * 3)[None])[0][0]
        return probabilities


def _fold_dots(character: str) -> str:
    return fold_case(character).strip(".…")
