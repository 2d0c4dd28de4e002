"""`nearkin train digits`: builds the model files from MNIST, fonts and stroke templates."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.calibration import fit_logistic
from nearkin.core.kd_tree import QuantizedKDTree, quantize_int8
from nearkin.core.neighbors import find_nearest
from nearkin.errors import BadInput
from nearkin.ocr.digits.classic import ClassicIndex
from nearkin.ocr.digits.datasets import DigitDataset, load_digits
from nearkin.ocr.digits.embedding import CLASS_COUNT, DIGIT_COUNT, QUANTIZATION_STEP, DigitEmbedder
from nearkin.ocr.digits.features import compute_classic_hog, map_chunks
from nearkin.ocr.digits.recognizer import CLASSIC_INDEX_FILE, DEFAULT_K, MODEL_FILE, MODEL_VERSION, TILES_FILE
from nearkin.ocr.digits.reference_set import ReferenceSet
from nearkin.ocr.digits.results import Origin
from nearkin.ocr.digits.user_examples import COMPONENT_STEP, EXAMPLE_COMPONENT_COUNT
from nearkin.ocr.digits.voting import compute_confidence_features
from nearkin.runtime.model_registry import save_model
from nearkin.store.records import FIRST_USER_EXAMPLE_ID
from nearkin.training.digits.fitting import fit_embedder, fit_tie_breaker
from nearkin.training.synthesis.digit_samples import DigitSynthesizer
from nearkin.training.synthesis.fonts import HANDWRITTEN_FONTS, PRINTED_FONTS, find_fonts, render_characters

MIN_EXAMPLES_PER_DIGIT = 10
MAX_EXAMPLE_COUNT = FIRST_USER_EXAMPLE_ID // 2  # leaves ids for the synthetic rows
MAX_LANDMARK_COUNT = 1280
MAX_TIE_BREAKER_LANDMARK_COUNT = 3000
EPOCH_COUNT = 9
HOLDOUT_INTERVAL = 29  # one digit in this many is excluded from fitting, to calibrate the confidence on


@dataclass(frozen=True, slots=True)
class TunedFit:
    """The fitted `embedder`, the synthetic rows of the reference set, and examples excluded from fitting."""

    embedder: DigitEmbedder
    synthetic_rows: dict[Origin, DigitDataset]
    calibration_set: DigitDataset


def train_digits(data_path: Path, output_directory: Path, *, fonts: Path | None = None) -> None:
    """Write the digit models to `output_directory`. `fonts` is a directory to search in place of the system's."""
    digits = load_digits(data_path)
    if (
        np.bincount(digits.labels, minlength=DIGIT_COUNT).min() < MIN_EXAMPLES_PER_DIGIT
        or len(digits) > MAX_EXAMPLE_COUNT
    ):
        raise BadInput(
            "bad_dataset",
            f"{data_path} must contain at least {MIN_EXAMPLES_PER_DIGIT} examples of each digit, "
            f"and at most {MAX_EXAMPLE_COUNT:,} in total.",
        )
    font_glyphs = render_characters(find_fonts(fonts, PRINTED_FONTS | HANDWRITTEN_FONTS))
    # One thread fixes the order of every sum, so the same machine writes the same bytes.
    with threadpool_limits(1), tqdm(total=3, desc="Training digits", disable=None) as progress:
        fit = fit_tuned(digits, font_glyphs)
        progress.update()
        datasets: dict[Origin, DigitDataset] = {"mnist": digits, **fit.synthetic_rows}
        rows = DigitDataset.concatenate(*datasets.values())
        embeddings = fit.embedder.embed_tiles(rows.tiles)
        components = fit.embedder.project_pca(rows.tiles)[:, :EXAMPLE_COMPONENT_COUNT]
        state = {
            "space": fit.embedder.to_state_dict(),
            "tree": QuantizedKDTree.build(
                embeddings, np.full(embeddings.shape[1], QUANTIZATION_STEP)
            ).to_state_dict(),
            "shapes": quantize_int8(components, COMPONENT_STEP),
            "centres": np.stack(
                [embeddings[rows.labels == digit, :CLASS_COUNT].mean(0) for digit in range(DIGIT_COUNT)]
            ),
            "tuned": _calibrate_tuned(len(digits), rows.labels, embeddings, fit),
        }
        progress.update()
        classic_features = map_chunks(compute_classic_hog, digits.tiles)
        state["classic"] = _calibrate_classic(classic_features, digits.labels, fit.calibration_set)
        save_model(
            output_directory,
            TILES_FILE,
            ReferenceSet.from_datasets(datasets).to_state_dict(),
            version=MODEL_VERSION,
        )
        save_model(
            output_directory,
            CLASSIC_INDEX_FILE,
            ClassicIndex.fit(classic_features).to_state_dict(),
            version=MODEL_VERSION,
        )
        save_model(output_directory, MODEL_FILE, state, version=MODEL_VERSION)
        progress.update()


def fit_tuned(digits: DigitDataset, font_glyphs: dict[str, list[Pixels]], *, seed: int = 0) -> TunedFit:
    """Fit the embedder to `digits` and to a proportional number of synthetic examples."""
    count, is_held_out = len(digits), _build_holdout_mask(len(digits))
    training_digits, held_out_digits = digits[~is_held_out], digits[is_held_out]
    synthesizer = DigitSynthesizer(training_digits, font_glyphs, seed)
    synthetic_rows: dict[Origin, DigitDataset] = {}
    if font_glyphs:
        synthetic_rows["font"] = synthesizer.generate_tiles(
            synthesizer.sample_printed, count // 20, degrade=False
        )
    synthetic_rows["strokes"] = synthesizer.generate_tiles(
        synthesizer.sample_strokes, count // 10, degrade=False
    )
    examples = DigitDataset.concatenate(
        *[synthesizer.generate_jittered() for _ in range(3)],
        training_digits,
        *synthetic_rows.values(),
        synthesizer.generate_mixture(count * 7 // 2),
    )
    embedder = fit_embedder(
        examples, landmark_count=min(MAX_LANDMARK_COUNT, count // 4), epoch_count=EPOCH_COUNT, seed=seed
    )
    embedder = fit_tie_breaker(
        embedder, training_digits, landmark_count=min(MAX_TIE_BREAKER_LANDMARK_COUNT, count // 16)
    )
    held_out_mixture = DigitSynthesizer(held_out_digits, font_glyphs, seed + 1).generate_mixture(count // 10)
    return TunedFit(embedder, synthetic_rows, DigitDataset.concatenate(held_out_digits, held_out_mixture))


def _build_holdout_mask(count: int) -> NDArray[np.bool_]:
    return np.asarray(np.arange(count) % HOLDOUT_INTERVAL == 0)


def _calibrate_tuned(digit_count: int, labels: Pixels, embeddings: Floats, fit: TunedFit) -> Floats:
    """Fit the logistic weights to votes that exclude the held-out ones of the first `digit_count` rows."""
    can_vote = np.pad(~_build_holdout_mask(digit_count), (0, len(labels) - digit_count), constant_values=True)
    queries = fit.embedder.embed_tiles(fit.calibration_set.tiles)
    ids, distances = find_nearest(embeddings[can_vote], queries, DEFAULT_K)
    guesses, _, features = compute_confidence_features(labels[can_vote][ids], distances, queries)
    return fit_logistic(features, guesses == fit.calibration_set.labels)


def _calibrate_classic(hog_features: Floats, labels: Pixels, calibration_set: DigitDataset) -> Floats:
    """Fit the logistic weights to the held-out digits and an equal number of synthetic examples."""
    can_vote = ~_build_holdout_mask(len(labels))
    examples = calibration_set[: 2 * np.count_nonzero(~can_vote)]
    ids, distances = find_nearest(
        hog_features[can_vote], map_chunks(compute_classic_hog, examples.tiles), DEFAULT_K
    )
    guesses, _, features = compute_confidence_features(labels[can_vote][ids], distances, None)
    return fit_logistic(features, guesses == examples.labels)
