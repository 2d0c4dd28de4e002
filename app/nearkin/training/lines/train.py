"""`nearkin train lines`: trains the line network on synthetic lines."""

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import nn
from tqdm import tqdm

from nearkin.ocr.digits.datasets import load_digits
from nearkin.ocr.numbers.vocabulary import MODEL_FILE, MODEL_VERSION
from nearkin.runtime.model_registry import save_model
from nearkin.settings import count_usable_cores
from nearkin.training.lines.batches import Batch, SyntheticChunks, stream_batches
from nearkin.training.lines.export import export_quantized
from nearkin.training.lines.network import LineModule, compute_supervised_loss
from nearkin.training.synthesis.glyph_library import GlyphLibrary

SEED = 0
DEFAULT_LINE_COUNT = 2_000_000
BATCH_SIZE = 48
LEARNING_RATE, FINE_TUNING_LEARNING_RATE = 2.5e-3, 5e-4
HEAD_LEARNING_RATE = 2.5e-3
WEIGHT_DECAY = 0.05
MAX_GRADIENT_NORM = 5.0
# The learning rate rises linearly, stays constant, and decays linearly to 0.
WARMUP_STEP_COUNT, DECAY_FRACTION = 100, 0.6
INITIAL_BACKBONE_WEIGHT = (
    0.4  # more favors real handwriting, and less favors the classes that fine-tuning adds
)
CALIBRATION_LINE_COUNT = 500


def train_lines(
    data_path: Path,
    output_directory: Path,
    *,
    font_directory: Path | None = None,
    line_count: int | None = None,
    initial_model: Path | None = None,
) -> None:
    """Train from random weights, or fine-tune `initial_model`, and write the model to `output_directory`."""
    torch.manual_seed(SEED)
    module = LineModule.from_initial_model(initial_model) if initial_model else LineModule()
    library = GlyphLibrary.build(load_digits(data_path), font_directory, count_usable_cores())
    line_count = line_count or DEFAULT_LINE_COUNT
    process_count = max(count_usable_cores() // 3, 1)  # synthesis takes about a third of the time
    torch.set_num_threads(max(count_usable_cores() - process_count, 1))
    batches = stream_batches(SyntheticChunks(library, line_count, SEED), BATCH_SIZE, process_count)
    fit_module(
        module,
        batches,
        line_count // BATCH_SIZE,
        FINE_TUNING_LEARNING_RATE if initial_model else LEARNING_RATE,
    )
    if initial_model:
        average_backbones(module, LineModule.from_initial_model(initial_model))
    calibration_samples = SyntheticChunks(library, CALIBRATION_LINE_COUNT, SEED + 1)[0]
    model = export_quantized(module, (sample.crop[None, None] for sample in calibration_samples))
    save_model(output_directory, MODEL_FILE, model, version=MODEL_VERSION)


def fit_module(module: LineModule, batches: Iterable[Batch], step_count: int, learning_rate: float) -> None:
    module.train().to(memory_format=torch.channels_last)
    hidden_parameters = [*module.backbone.parameters(), *module.context.parameters()]
    groups = [{"params": hidden_parameters}, {"params": module.head.parameters(), "lr": HEAD_LEARNING_RATE}]
    optimizer = torch.optim.AdamW(groups, learning_rate, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: compute_learning_rate_scale(step, step_count)
    )
    for batch in tqdm(batches, "Training", step_count, unit="batch", disable=None):
        optimizer.zero_grad()
        compute_supervised_loss(module(batch.crops), batch).backward()
        nn.utils.clip_grad_norm_(module.parameters(), MAX_GRADIENT_NORM, foreach=True)
        optimizer.step()
        scheduler.step()


def average_backbones(module: LineModule, initial_module: LineModule) -> None:
    """Move the backbone's weights back toward their initial values, which recovers what fine-tuning forgot."""
    with torch.no_grad():
        for parameter, initial in zip(
            module.backbone.parameters(), initial_module.backbone.parameters(), strict=True
        ):
            parameter.lerp_(initial, INITIAL_BACKBONE_WEIGHT)


def compute_learning_rate_scale(step: int, step_count: int) -> float:
    return min((step + 1) / WARMUP_STEP_COUNT, 1, (1 - step / step_count) / DECAY_FRACTION)
