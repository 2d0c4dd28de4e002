"""The text network as a second reader of numbers: a log-linear model ranks both readers' hypotheses."""

import math
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.ocr.numbers.ctc import compute_softmax, decode_ctc_beam
from nearkin.ocr.numbers.hypotheses import WELL_FORMED_PATTERN
from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.numbers.recognizer import RecognitionState
from nearkin.ocr.numbers.results import NumberReading
from nearkin.ocr.numbers.vocabulary import FILLER_TOKEN, SPAN_TOKENS, UNKNOWN_TOKEN, VOCABULARY
from nearkin.ocr.text.frames import Frames
from nearkin.ocr.text.recognizer import TextReading

SECOND_READ_BELOW_CONFIDENCE = 0.97  # a reading with this confidence is rarely changed by a second one
MIN_COMBINED_CONFIDENCE = 0.75  # from this probability, the best hypothesis is accepted
CROP_HEIGHT_RATIO = 1.55  # of the crop around a line's glyphs, in digit heights
# Probability floors, which bound how strongly one reader can veto the other.
MIN_LINE_PROBABILITY, MIN_TEXT_PROBABILITY = 1e-3, 1e-4

NUMBER_SYMBOLS = frozenset(VOCABULARY[1:]) - frozenset(SPAN_TOKENS + FILLER_TOKEN)
# Dots and commas are one class, as in the line recognizer's hypotheses.
EQUIVALENT_MARKS = dict.fromkeys(",·•、", ".") | dict.fromkeys("\u2212\u2013—一", "-") | {"º": "°"}
FRACTIONS = frozenset("½¼¾")
# What the text network reads for a decimal point at the height of the digits' tops.
RAISED_POINTS = frozenset("*'`°º˙\u2018\u2019")
LOOKALIKE_DIGITS = {
    letter: str(digit)
    for digit, letters in enumerate(("OoD\u3007。", "lI|i丨A\u039b", "Zz", "", "", "Ss", "bG", "", "B", "gq"))
    for letter in letters
}


class HypothesisFeatures(NamedTuple):
    """The first group describes a number. The second is set only for the alternative that none is right."""

    line_log_probability: float = 0
    line_log_odds: float = 0  # of the line recognizer's confidence in its guess; 0 for other numbers
    text_log_probability: float = 0
    text_probability: float = 0
    printed_text_log_probability: float = 0
    has_point: float = 0

    is_alternative: float = 0
    line_non_number_log_probability: float = 0
    text_non_number_probability: float = 0
    printed_alternative: float = 0
    printed_non_number_probability: float = 0


# Conditional logit, from `python -m benchmarks.second_reader DATA WEIGHTS`.
FEATURE_WEIGHTS = HypothesisFeatures(0.6, 0.55, 0.34, 0.07, 0.31, 1.06, -2.34, 0.11, -0.02, 0.41, 0.93)


class NumberHypothesis(NamedTuple):
    text: str
    probability: float


def rank_line_numbers(state: RecognitionState, reading: NumberReading) -> list[NumberHypothesis]:
    """Return the line recognizer's numbers alone: its guess with its confidence, and the others sharing the rest."""
    if reading.guess is None:
        return []
    key, remainder = get_number_key(reading.guess), 1 - reading.confidence
    rivals = [rival for rival in state.hypotheses if get_number_key(rival.transcription.text) != key]
    scale = remainder / max(sum(rival.probability for rival in rivals), remainder, 1e-6)
    return [
        NumberHypothesis(reading.guess, reading.confidence),
        *(
            NumberHypothesis(text, rival.probability * scale)
            for rival in rivals
            if (text := rival.transcription.text)
        ),
    ]


def crop_line(state: RecognitionState) -> Pixels:
    """Return the deskewed pixels around the recognized glyphs, for `TextRecognizer.read_line`."""
    glyphs = state.transcription.glyphs
    line = LineGeometry.from_glyphs(glyphs, CROP_HEIGHT_RATIO) if glyphs else state.region.geometry
    top = line.center_y - line.height / 2 + line.slope * line.left
    crop = cv2.warpAffine(
        state.region.gray,
        np.array([[1, 0, line.left], [line.slope, 1, top]]),
        (math.ceil(line.right - line.left), math.ceil(line.height)),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderValue=state.background_level,
    )
    return as_pixels(crop)


def rank_numbers(
    state: RecognitionState, reading: NumberReading, text_reading: TextReading
) -> list[NumberHypothesis]:
    """Return both readers' numbers, most probable first. The missing probability is that none of them is right."""
    if not FRACTIONS.isdisjoint(reading.guess or "") and not is_printed_line(state):
        return rank_line_numbers(state, reading)  # the text network knows no handwritten fractions
    texts, features = compute_features(state, reading, text_reading)
    probabilities = compute_softmax(features @ np.array(FEATURE_WEIGHTS))
    hypotheses = map(NumberHypothesis, texts, probabilities[:-1].tolist(), strict=True)
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.probability)


def compute_features(
    state: RecognitionState, reading: NumberReading, text_reading: TextReading
) -> tuple[list[str], Floats]:
    """Return the candidate numbers and their features (len + 1, features); the last row is the alternative."""
    line_probabilities: dict[str, float] = defaultdict(float)
    for hypothesis in state.hypotheses:
        if text := hypothesis.transcription.text:
            line_probabilities[get_number_key(text)] += hypothesis.probability
    frames = _merge_raised_points(text_reading.frames).merge_classes(_fold_lookalikes)
    texts = _collect_spellings(state, reading, text_reading.text, _decode_numbers(frames))
    is_printed = is_printed_line(state)
    keys = list(texts)
    text_probabilities = sum(
        np.exp(frames.score_texts([key + ending for key in keys], _fold_lookalikes)) for ending in ("", ".")
    )
    confidence = min(max(reading.confidence, MIN_LINE_PROBABILITY), 1 - MIN_LINE_PROBABILITY)
    rows = []
    for key, text_probability in zip(keys, np.asarray(text_probabilities).tolist(), strict=True):
        is_line_guess = key == get_number_key(reading.guess or "")
        text_log_probability = math.log(text_probability + MIN_TEXT_PROBABILITY)
        rows.append(
            HypothesisFeatures(
                line_log_probability=math.log(line_probabilities[key] + MIN_LINE_PROBABILITY),
                line_log_odds=is_line_guess * math.log(confidence / (1 - confidence)),
                text_log_probability=text_log_probability,
                text_probability=text_probability,
                printed_text_log_probability=is_printed * text_log_probability,
                has_point="." in key,
            )
        )
    non_number_probability = compute_non_number_probability(text_reading.frames)
    alternative = HypothesisFeatures(
        is_alternative=1,
        line_non_number_log_probability=math.log(
            max(1 - sum(line_probabilities.values()), 0) + MIN_LINE_PROBABILITY
        ),
        text_non_number_probability=non_number_probability,
        printed_alternative=is_printed,
        printed_non_number_probability=is_printed * non_number_probability,
    )
    return list(texts.values()), np.array([*rows, alternative], float)


def is_printed_line(state: RecognitionState) -> bool:
    glyphs = state.transcription.glyphs
    return 2 * sum(glyph.is_printed for glyph in glyphs) > len(glyphs)


def _collect_spellings(
    state: RecognitionState, reading: NumberReading, best_path: str, text_keys: list[str]
) -> dict[str, str]:
    """Map the key of each reader's numbers to a spelling, which tells dots from commas."""
    spellings = [reading.guess or "", *(hypothesis.transcription.text for hypothesis in state.hypotheses)]
    if WELL_FORMED_PATTERN.fullmatch(best_path) and " " not in best_path:
        spellings.insert(0 if is_printed_line(state) else len(spellings), best_path)
    spellings += [key.replace(".", state.constraints.decimal or ".") for key in text_keys]
    spellings_by_key: dict[str, str] = {}
    for spelling in filter(None, spellings):
        spellings_by_key.setdefault(get_number_key(spelling), spelling)
    return spellings_by_key


def get_number_key(text: str) -> str:
    """Return `text` without spaces and trailing punctuation, and with dots for commas."""
    return text.replace(" ", "").replace(",", ".").rstrip(".-")


def _fold_symbols(character: str) -> str:
    """Map a character to the line network's vocabulary."""
    if not character or character in NUMBER_SYMBOLS - {","}:
        return character
    symbol = unicodedata.normalize("NFKC", character).strip()
    if unicodedata.decomposition(character).startswith(("<super>", "<sub>", "<circle>")):
        symbol = character  # 10² is not 102
    symbol = EQUIVALENT_MARKS.get(symbol, symbol)
    return symbol if not symbol or symbol in NUMBER_SYMBOLS else UNKNOWN_TOKEN


def _fold_lookalikes(character: str) -> str:
    return LOOKALIKE_DIGITS.get(character) or _fold_symbols(character)


def _merge_raised_points(frames: Frames) -> Frames:
    """Count RAISED_POINTS as a decimal point in the frames before the last digit."""
    best_characters = [frames.characters[index] for index in frames.probabilities.argmax(axis=1).tolist()]
    digit_frames = [index for index, best in enumerate(best_characters) if _fold_lookalikes(best).isdigit()]
    end = max(digit_frames, default=0)
    columns = [index for index, character in enumerate(frames.characters) if character in RAISED_POINTS]
    probabilities = np.pad(frames.probabilities, ((0, 0), (0, 1)))
    probabilities[:end, -1] = probabilities[:end, columns].sum(axis=1)
    probabilities[:end, columns] = 0
    return Frames([*frames.characters, "."], probabilities)


def _decode_numbers(frames: Frames) -> list[str]:
    """Return the well-formed numbers among the best paths through `frames`, whose classes are in VOCABULARY."""
    probabilities = np.zeros((len(frames.probabilities), len(VOCABULARY)), np.float32)
    probabilities[:, [VOCABULARY.index(symbol) for symbol in frames.characters]] = frames.probabilities
    keys = (get_number_key(hypothesis.labels) for hypothesis in decode_ctc_beam(probabilities))
    return [key for key in keys if WELL_FORMED_PATTERN.fullmatch(key)]


def compute_non_number_probability(frames: Frames, *, allow_lookalikes: bool = False) -> float:
    """Return the probability that at least one frame shows a character that no number has."""
    frames = _merge_raised_points(frames)
    fold = _fold_lookalikes if allow_lookalikes else _fold_symbols
    is_foreign = np.array([fold(character) == UNKNOWN_TOKEN for character in frames.characters])
    return float(1 - np.prod(1 - frames.probabilities[:, is_foreign].sum(axis=1)))
