"""Line recognition on pixel regions: CTC passes with test-time augmentation, and k-NN votes on the digits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.imaging.types import Box
from nearkin.ocr.digits.recognizer import DigitOptions, DigitRecognizer
from nearkin.ocr.digits.results import DigitReading
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS, FieldConstraints
from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.glyph_crops import compute_bounds, extract_digit_tile
from nearkin.ocr.numbers.hypotheses import (
    LineHypothesis,
    PassPosterior,
    compute_pass_posterior,
    merge_hypotheses,
)
from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.numbers.model import CropVariant, LineNetwork, NBestList
from nearkin.ocr.numbers.residual_ink import MIN_SIGNIFICANT_RESIDUAL, ResidualInk, measure_residual_ink
from nearkin.ocr.numbers.transcription import Transcription, estimate_digit_height
from nearkin.ocr.numbers.vocabulary import FILLER_TOKEN, SPAN_TOKENS

# Refinement passes crop to the recognized glyphs: (crop height in digit heights, horizontal stretch, bold).
REFINEMENT_CROPS = ((1.55, 0.9, False), (1.75, 1.1, False), (1.4, 0.75, False))
LOST_POINT_CROPS = ((1.4, 1.3, True), (1.55, 1.0, True))
LOST_STROKE_CROPS = ((1.4, 1.3, False), (1.55, 1.8, False))
MIN_GLYPH_PITCH = 0.5  # digit heights; a line with a smaller pitch is widened toward this
MAX_WIDENING = 2.5
MIN_CROP_PROBABILITY = 0.03  # a refinement crop covers the widest hypothesis with at least this probability
# With no unexplained ink, passes stop once each gives the best hypothesis this probability: after one, or after two.
FIRST_PASS_EXIT_CONFIDENCE, EARLY_EXIT_CONFIDENCE = 0.95, 0.7


@dataclass(frozen=True, slots=True)
class LineRegion:
    """A dark-on-light `gray` image with one line at `geometry`.

    `map_box` converts (left, top, right, bottom) in `gray` to a box in the source image.
    """

    gray: Pixels
    geometry: LineGeometry
    map_box: Callable[[float, float, float, float], Box]


@dataclass(slots=True)
class RecognitionState:
    """The n-best list of each pass so far over a region, and their merged `hypotheses`, most probable first."""

    region: LineRegion
    constraints: FieldConstraints
    background_level: int
    passes: list[NBestList]
    hypotheses: list[LineHypothesis]
    posteriors: list[PassPosterior] = field(default_factory=list)
    _residuals: dict[str, ResidualInk] = field(default_factory=dict)

    @property
    def transcription(self) -> Transcription:
        """The most probable transcription before k-NN rescoring."""
        return self.hypotheses[0].transcription

    def measure_residual(self, transcription: Transcription) -> ResidualInk:
        """Return the ink that `transcription` leaves unexplained. Results are cached by text."""
        if transcription.reason:
            return ResidualInk()
        if transcription.text not in self._residuals:
            # Form labels, fillers and crossed-out writing are not transcribed, but they account for their ink.
            dropped = [glyph for glyph in self.passes[-1][0][1] if glyph.label in SPAN_TOKENS + FILLER_TOKEN]
            glyphs = sorted(transcription.glyphs + dropped, key=lambda glyph: glyph.left)
            self._residuals[transcription.text] = measure_residual_ink(self.region.gray, glyphs)
        return self._residuals[transcription.text]


@dataclass(frozen=True, slots=True)
class LineRecognizer:
    network: LineNetwork
    digit_recognizer: DigitRecognizer

    def run_first_pass(
        self, regions: Sequence[LineRegion], constraints: FieldConstraints = NO_CONSTRAINTS
    ) -> list[RecognitionState]:
        """Run the network once on each region's whole geometry."""
        states = [
            RecognitionState(region, constraints, _estimate_background_level(region.gray), [], [])
            for region in regions
        ]
        self._run_passes(
            states,
            [
                [CropVariant(state.region.gray, state.background_level, state.region.geometry, 1.0)]
                for state in states
            ],
        )
        return states

    def run_refinement_passes(self, states: Sequence[RecognitionState]) -> None:
        """Update each uncertain state with a pass on a tight crop, and with two more if it stays uncertain."""
        states = [state for state in states if not _can_exit_early(state, FIRST_PASS_EXIT_CONFIDENCE)]
        self._run_passes(
            states, [_build_refinement_variants(state, REFINEMENT_CROPS[:1]) for state in states]
        )
        states = [state for state in states if not _can_exit_early(state, EARLY_EXIT_CONFIDENCE)]
        self._run_passes(
            states, [_build_refinement_variants(state, _select_further_crops(state)) for state in states]
        )

    def classify_digits(
        self, lines: Sequence[tuple[RecognitionState, Transcription]], options: DigitOptions
    ) -> list[list[DigitReading]]:
        """Return the k-NN reading of each digit of each transcription."""
        digits_by_line = [
            [(state, glyph) for glyph in transcription.glyphs if transcription.text and glyph.label.isdigit()]
            for state, transcription in lines
        ]
        digits = [digit for line_digits in digits_by_line for digit in line_digits]
        tiles = [
            extract_digit_tile(state.region.gray, state.background_level, glyph) for state, glyph in digits
        ]
        boxes = [state.region.map_box(*compute_bounds([glyph])) for state, glyph in digits]
        readings = iter(self.digit_recognizer.read_tiles(tiles, boxes, options))
        return [[next(readings) for _ in line_digits] for line_digits in digits_by_line]

    def _run_passes(
        self, states: Sequence[RecognitionState], variants_by_state: list[list[CropVariant]]
    ) -> None:
        n_best_lists = iter(
            self.network.recognize_crops([variant for variants in variants_by_state for variant in variants])
        )
        for state, variants in zip(states, variants_by_state, strict=True):
            if variants:
                for n_best in islice(n_best_lists, len(variants)):
                    state.passes.append(n_best)
                    state.posteriors.append(compute_pass_posterior(n_best, state.constraints))
                state.hypotheses = merge_hypotheses(state.posteriors)


def _estimate_background_level(gray: Pixels) -> int:
    # The median, by radix sort, which is several times faster than np.median.
    samples = np.sort(gray[::4, ::4], axis=None, kind="stable")
    return int(samples[len(samples) // 2])


def _can_exit_early(state: RecognitionState, min_probability: float) -> bool:
    return (
        min(state.hypotheses[0].pass_probabilities) >= min_probability
        and state.measure_residual(state.transcription).strength < MIN_SIGNIFICANT_RESIDUAL
    )


def _select_further_crops(state: RecognitionState) -> Sequence[tuple[float, float, bool]]:
    if (residual := state.measure_residual(state.transcription)).strength >= MIN_SIGNIFICANT_RESIDUAL:
        return LOST_POINT_CROPS if residual.point > residual.stroke else LOST_STROKE_CROPS
    return REFINEMENT_CROPS[1:]


def _build_refinement_variants(
    state: RecognitionState, crops: Sequence[tuple[float, float, bool]]
) -> list[CropVariant]:
    # The raw glyphs include labels and crossed-out writing, so the crop cuts through neither.
    candidates = [
        glyphs
        for n_best in state.passes
        for rank, (probability, glyphs) in enumerate(n_best)
        if glyphs and (rank == 0 or probability >= MIN_CROP_PROBABILITY)
    ]
    if not candidates or state.transcription.reason == "several_lines":
        return []
    glyphs = max(candidates, key=lambda glyphs: glyphs[-1].right - glyphs[0].left)
    widening = _compute_widening(glyphs)
    return [
        CropVariant(
            state.region.gray,
            state.background_level,
            LineGeometry.from_glyphs(glyphs, height_ratio),
            stretch * widening,
            is_bold,
        )
        for height_ratio, stretch, is_bold in crops
    ]


def _compute_widening(glyphs: Sequence[Glyph]) -> float:
    """Return the horizontal stretch that gives narrow digits, such as a run of ones, enough frames."""
    centers = [(glyph.left + glyph.right) / 2 for glyph in glyphs if glyph.label.isdigit()]
    if len(centers) < 2:
        return 1.0
    pitch = (centers[-1] - centers[0]) / (len(centers) - 1) / estimate_digit_height(glyphs)
    return min(max(MIN_GLYPH_PITCH / max(pitch, 1e-3), 1.0), MAX_WIDENING)
