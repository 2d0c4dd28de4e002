import gzip
import struct

import numpy as np
import pytest

from nearkin.errors import BadInput
from nearkin.ocr.digits.datasets import CSV_COLUMNS, DigitDataset, load_digits
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.runtime.model_registry import read_manifest
from nearkin.training.digits.fitting import compute_gradients
from nearkin.training.digits.train import train_digits


@pytest.fixture(scope="module")
def digits(recognizer):
    return DigitDataset(
        recognizer.reference_set.get_tiles(np.arange(1200)), recognizer.reference_set.labels[:1200]
    )


def write_kaggle_csv(digits, path, delimiter=",", newline="\n", encoding="utf-8"):
    rows = np.column_stack([digits.labels, digits.tiles.reshape(-1, 784)]).astype(str).tolist()
    path.write_bytes("".join(delimiter.join(row) + newline for row in [CSV_COLUMNS, *rows]).encode(encoding))
    return path


def write_idx_files(digits, directory):
    images_header, labels_header = (
        struct.pack(">4I", 0x803, len(digits), 28, 28),
        struct.pack(">2I", 0x801, len(digits)),
    )
    (directory / "train-images-idx3-ubyte.gz").write_bytes(
        gzip.compress(images_header + digits.tiles.tobytes())
    )
    (directory / "train-labels.idx1-ubyte").write_bytes(labels_header + digits.labels.tobytes())
    return directory


def assert_datasets_equal(actual, expected):
    assert np.array_equal(actual.tiles, expected.tiles)
    assert np.array_equal(actual.labels, expected.labels)


def test_idx_and_csv_train_identical_accurate_models(digits, tmp_path):
    train_digits(write_idx_files(digits[:1000], tmp_path), tmp_path / "from_idx", fonts=tmp_path)
    train_digits(
        write_kaggle_csv(digits[:1000], tmp_path / "digits.csv"), tmp_path / "from_csv", fonts=tmp_path
    )
    assert read_manifest(tmp_path / "from_idx") == read_manifest(tmp_path / "from_csv")
    votes = DigitRecognizer.load(tmp_path / "from_idx").classify_tiles(digits[1000:].tiles)
    assert (votes.guesses == digits[1000:].labels).mean() > 0.95


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(0, 0.4, shape) for shape in ((4, 3), (6, 3), (6, 5), (5,))]
    samples, targets = rng.normal(size=(7, 4)), np.eye(5)[rng.integers(5, size=7)]

    def compute_loss(metric, landmarks, weights, bias):
        scores = np.exp(-(((samples @ metric)[:, None] - landmarks) ** 2).sum(2)) @ weights + bias
        return (np.log(np.exp(scores).sum(1)) - (scores * targets).sum(1)).sum()

    for index, gradient in enumerate(compute_gradients(parameters, samples, targets)):
        step, perturbed = rng.normal(0, 1e-7, gradient.shape), list(parameters)
        perturbed[index] = parameters[index] + step
        np.testing.assert_allclose(
            compute_loss(*perturbed) - compute_loss(*parameters), (gradient * step).sum(), rtol=1e-3
        )


def test_csv_with_bom_semicolons_and_crlf_loads(digits, tmp_path):
    path = write_kaggle_csv(digits[:3], tmp_path / "train.csv", ";", "\r\n", "utf-8-sig")
    assert_datasets_equal(load_digits(path), digits[:3])


def test_csv_columns_are_matched_by_name(digits, tmp_path):
    path = write_kaggle_csv(digits[:3], tmp_path / "train.csv")
    path.write_text("".join(f"id,{','.join(line.split(',')[::-1])}\n" for line in path.read_text().split()))
    assert_datasets_equal(load_digits(path), digits[:3])


@pytest.mark.parametrize("invalid_prefix", ["5,300,", "5,", "five,0,"])
def test_invalid_csv_row_reports_line_number(digits, tmp_path, invalid_prefix):
    path = write_kaggle_csv(digits[:3], tmp_path / "train.csv")
    path.write_text(path.read_text().replace("\n5,0,", f"\n{invalid_prefix}"))
    with pytest.raises(BadInput, match="line 2") as raised:
        load_digits(path)
    assert raised.value.code == "bad_dataset"


def test_truncated_idx_file_is_named_in_error(digits, tmp_path):
    labels_path = write_idx_files(digits[:3], tmp_path) / "train-labels.idx1-ubyte"
    labels_path.write_bytes(labels_path.read_bytes()[:-1])
    with pytest.raises(BadInput, match=labels_path.name) as raised:
        load_digits(tmp_path)
    assert raised.value.code == "bad_dataset"
