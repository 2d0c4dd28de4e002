import numpy as np
import pytest

from nearkin import BadInput
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.numbers.vocabulary import MODEL_FILE, MODEL_VERSION, VOCABULARY
from nearkin.runtime.model_registry import save_model
from nearkin.runtime.onnx_session import OnnxSession
from nearkin.training.synthesis import charset
from nearkin.training.synthesis.glyph_library import GlyphLibrary
from nearkin.training.synthesis.line_layout import compose_scene
from nearkin.training.synthesis.line_samples import build_sample


@pytest.fixture(scope="module")
def digits(recognizer):
    return DigitDataset(
        recognizer.reference_set.get_tiles(np.arange(300)), recognizer.reference_set.labels[:300]
    )


@pytest.fixture(scope="module")
def library(digits, tmp_path_factory):
    """Without system fonts, so that only Pillow's built-in font is used."""
    return GlyphLibrary.build(digits, tmp_path_factory.mktemp("fonts"))


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason="needs the `training` extra")
    torch.set_num_threads(1)
    return torch


def generate_samples(library, count):
    rng = np.random.default_rng(0)
    return [build_sample(compose_scene(library, rng), rng) for _ in range(count)]


def test_synthesis_is_seeded_and_covers_every_class(library):
    samples = generate_samples(library, 1500)
    for sample, repeated in zip(samples[:20], generate_samples(library, 20), strict=True):
        np.testing.assert_array_equal(sample.crop, repeated.crop)
    assert {label for sample in samples for label in sample.labels} == set(range(1, len(VOCABULARY)))


def test_held_out_symbols_are_never_rendered():
    assert set(charset.HELD_OUT_SYMBOLS).isdisjoint(charset.PRINTED_CHARACTERS + charset.RARE_SYMBOLS)


def test_dataset_without_every_digit_is_rejected(digits, tmp_path):
    with pytest.raises(BadInput) as raised:
        GlyphLibrary.build(digits[digits.labels != 7], tmp_path)
    assert raised.value.code == "bad_dataset"


@pytest.mark.filterwarnings("ignore")
def test_training_reduces_loss_and_export_matches_pytorch(torch, library, open_client, tmp_path, sample):
    from nearkin.training.lines.batches import SyntheticChunks, stack_samples, stream_batches
    from nearkin.training.lines.export import export_quantized
    from nearkin.training.lines.network import LineModule, compute_supervised_loss
    from nearkin.training.lines.train import LEARNING_RATE, fit_module

    torch.manual_seed(0)
    module = LineModule()
    batch = stack_samples([line for line in SyntheticChunks(library, 200, 9)[0] if line.crop.shape[1] == 64])
    initial_loss = compute_supervised_loss(module(batch.crops), batch).item()
    fit_module(module, stream_batches(SyntheticChunks(library, 1000, 0), 16, 0), 1000 // 16, LEARNING_RATE)
    assert compute_supervised_loss(module(batch.crops), batch).item() < initial_loss / 2
    model = export_quantized(module, [batch.crops.numpy()])
    (actual,), expected = OnnxSession(model)(batch.crops.numpy()), module(batch.crops).detach().numpy()
    assert np.abs(actual - expected).mean() < 0.05 * expected.std()
    save_model(tmp_path / "models", MODEL_FILE, model, version=MODEL_VERSION)
    assert open_client(models_dir=tmp_path / "models").read_number(sample("number")).confidence < 0.9


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_invalid_initial_model_is_rejected(torch, tmp_path, content):
    from nearkin.training.lines.network import LineModule

    (path := tmp_path / MODEL_FILE).write_bytes(content)
    with pytest.raises(BadInput) as raised:
        LineModule.from_initial_model(path)
    assert raised.value.fields["parameter"] == "initial_model"
