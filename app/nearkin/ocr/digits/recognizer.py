"""Classification of tiles by either model, and construction of the readings."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, get_args

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.jit import as_readonly_array
from nearkin.core.kd_tree import QuantizedKDTree
from nearkin.errors import BadInput, NotFound
from nearkin.imaging.png import encode_data_url, encode_png
from nearkin.imaging.types import Box
from nearkin.ocr.digits.classic import ClassicIndex, ClassicModel
from nearkin.ocr.digits.embedding import MULTIPLE_DIGITS_CLASS, NON_DIGIT_CLASS, DigitEmbedder
from nearkin.ocr.digits.reference_set import ReferenceSet
from nearkin.ocr.digits.results import DigitNeighbor, DigitReading, ModelName, Reason
from nearkin.ocr.digits.tuned import TunedModel
from nearkin.ocr.digits.user_examples import UserExamples
from nearkin.ocr.digits.voting import Votes
from nearkin.runtime.model_registry import load_model

MODEL_FILE, TILES_FILE, CLASSIC_INDEX_FILE = "digits.joblib", "digits-tiles.joblib", "digits-hog.joblib"
MODEL_VERSION = 2
MODEL_NAMES = get_args(ModelName)
DEFAULT_K, MAX_NEIGHBORS = 10, 100
MIN_CONFIDENCE = 0.5  # a guess with a lower confidence is rejected
REASONS_BY_RUNNER_UP: dict[int, Reason] = {
    NON_DIGIT_CLASS: "not_a_digit",
    MULTIPLE_DIGITS_CLASS: "several_digits",
}


@dataclass(frozen=True, slots=True)
class DigitOptions:
    """The number of neighbors that vote, the model, and whether a reading includes its tile."""

    k: int = DEFAULT_K
    model: ModelName = "tuned"
    tile: bool = False

    def __post_init__(self) -> None:
        if (
            isinstance(self.k, bool)
            or not isinstance(self.k, int | np.integer)
            or not 1 <= self.k <= MAX_NEIGHBORS
        ):
            raise BadInput(
                "invalid_parameter",
                f"k must be an integer between 1 and {MAX_NEIGHBORS}, got {self.k!r}.",
                parameter="k",
            )
        if self.model not in MODEL_NAMES:
            raise BadInput(
                "invalid_parameter",
                f"model must be 'tuned' or 'classic', got {self.model!r}.",
                parameter="model",
            )
        object.__setattr__(self, "k", operator.index(self.k))  # a NumPy integer would recompile the kernels


DEFAULT_OPTIONS = DigitOptions()


@dataclass(frozen=True, slots=True)
class DigitRecognizer:
    """The two k-NN models and their reference set. It is thread-safe."""

    reference_set: ReferenceSet
    tuned: TunedModel
    classic: ClassicModel

    @classmethod
    def load(cls, models_dir: Path) -> Self:
        """Memory-map the model files in `models_dir`."""
        state, tiles_state, classic_state = (
            load_model(models_dir, name, version=MODEL_VERSION, mmap=True)
            for name in (MODEL_FILE, TILES_FILE, CLASSIC_INDEX_FILE)
        )
        reference_set = ReferenceSet.from_state_dict(tiles_state)
        tuned = TunedModel(
            embedder=DigitEmbedder.from_state_dict(state["space"]),
            tree=QuantizedKDTree.from_state_dict(state["tree"]),
            labels=reference_set.labels,
            pca_components=as_readonly_array(state["shapes"], np.int8),
            class_centers=as_readonly_array(state["centres"]),
            calibration=np.array(state["tuned"]),
        )
        classic = ClassicModel(
            ClassicIndex.from_state_dict(classic_state), reference_set, np.array(state["classic"])
        )
        return cls(reference_set, tuned, classic)

    def with_user_examples(self, examples: UserExamples) -> Self:
        """Return a recognizer whose tuned model has `examples` in place of its current user examples."""
        return replace(self, tuned=self.tuned._replace(user_examples=examples))

    def classify_tiles(self, tiles: Pixels, options: DigitOptions = DEFAULT_OPTIONS) -> Votes:
        """Return the votes for light-on-black `tiles` (n, 28, 28)."""
        return (self.tuned if options.model == "tuned" else self.classic).classify_tiles(tiles, options.k)

    def read_tiles(
        self, tiles: Sequence[Pixels], boxes: Sequence[Box], options: DigitOptions = DEFAULT_OPTIONS
    ) -> list[DigitReading]:
        """Return the reading of each tile (28, 28), with its box."""
        if not tiles:
            return []
        stack = np.array(tiles)
        return self.build_readings(self.classify_tiles(stack, options), stack, boxes, options)

    def build_readings(
        self, votes: Votes, tiles: Pixels, boxes: Sequence[Box], options: DigitOptions
    ) -> list[DigitReading]:
        """Convert the `votes` for `tiles` (n, 28, 28) to readings. Each array is converted once for the batch."""
        ids, labels, k = votes.ids.ravel().tolist(), votes.labels.ravel().tolist(), votes.ids.shape[1]
        distances = _round_to_list(votes.distances)
        neighbors = list(
            map(DigitNeighbor, ids, labels, distances, self.reference_set.get_origins(ids), strict=True)
        )
        outcomes = votes.guesses.tolist(), _round_to_list(votes.confidences), votes.runners_up.tolist()
        readings = []
        for index, (box, guess, confidence, runner_up) in enumerate(zip(boxes, *outcomes, strict=True)):
            ranks = slice(index * k, index * k + k)
            reason = (
                None if confidence >= MIN_CONFIDENCE else REASONS_BY_RUNNER_UP.get(runner_up, "ambiguous")
            )
            tally = {str(digit): labels[ranks].count(digit) for digit in sorted(set(labels[ranks]))}
            tile_url = encode_data_url(encode_png(tiles[index])) if options.tile else None
            digit = None if reason else guess
            readings.append(
                DigitReading(digit, guess, reason, confidence, tally, neighbors[ranks], box, tile_url)
            )
        return readings

    def get_tile(self, example_id: int) -> Pixels:
        """Return the tile (28, 28) of a bundled example."""
        if not 0 <= example_id < len(self.reference_set.labels):
            raise NotFound(
                "example_not_found", f"No digit example has id {example_id}. Use the id of a neighbor."
            )
        tile: Pixels = self.reference_set.get_tiles(np.array([example_id]))[0]
        return tile


def _round_to_list(values: Floats) -> list[float]:
    """Flatten `values` and round them to 4 decimals, at half the call overhead of `np.round`."""
    rounded: list[float] = (np.rint(np.multiply(values.ravel(), 1e4, dtype=np.float64)) / 1e4).tolist()
    return rounded
