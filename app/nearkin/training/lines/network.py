"""The line network in PyTorch, and its losses."""

from pathlib import Path
from typing import Self

import onnx
import torch
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from torch import Tensor, nn
from torch.nn import functional

from nearkin.errors import BadInput
from nearkin.ocr.numbers.vocabulary import (
    FRAME_STRIDE_PX,
    GLYPH_ATTRIBUTE_COUNT,
    LETTER,
    PRINTED,
    UNKNOWN_TOKEN,
    VOCABULARY,
)
from nearkin.training.lines.batches import Batch
from nearkin.training.synthesis.line_samples import IGNORE_INDEX

FEATURE_COUNT = 144
FRAMES_PER_COLUMN = 4 // FRAME_STRIDE_PX  # the backbone's horizontal stride is 4
BATCH_NORM_MOMENTUM = 0.005  # averages over batches of all widths
FROZEN_LAYER_COUNT = 2  # stroke detectors need no fine-tuning
CONTEXT_DILATIONS = (1, 2, 4, 1)
OUTPUT_SIZE = len(VOCABULARY) + GLYPH_ATTRIBUTE_COUNT
# Loss weights relative to CTC. The per-frame terms are summed over frames.
ALIGNMENT_WEIGHT, BOX_WEIGHT, FLAG_WEIGHT = 0.15, 0.08, 0.03
# The network of release 0.2.0: its classes, and its attribute for each present one.
INITIAL_VOCABULARY = "_0123456789.,-+/:()%a~&"
INITIAL_ATTRIBUTES = (*range(LETTER), PRINTED)
NEW_CLASS_LOGIT_OFFSET = -2.0  # a new class starts as a less probable copy of UNKNOWN_TOKEN


class LineModule(nn.Module):
    """Maps crops (n, 1, CROP_HEIGHT_PX, w) to logits and attributes (n, w / FRAME_STRIDE_PX, OUTPUT_SIZE)."""

    def __init__(self, *, has_batch_norm: bool = True) -> None:
        super().__init__()

        def build_layer(
            inputs: int, outputs: int, kernel_size: int | tuple[int, int], **options: object
        ) -> nn.Module:
            convolution = nn.Conv2d(inputs, outputs, kernel_size, bias=not has_batch_norm, **options)
            normalization = (
                nn.BatchNorm2d(outputs, momentum=BATCH_NORM_MOMENTUM) if has_batch_norm else nn.Identity()
            )
            return nn.Sequential(convolution, normalization, nn.ReLU(inplace=True))

        self.backbone = nn.Sequential(
            build_layer(1, 32, 6, stride=2, padding=2),
            build_layer(32, 64, 3, stride=2, padding=1),
            build_layer(64, 64, 3, padding=1),
            build_layer(64, 96, 3, stride=(2, 1), padding=1),
            build_layer(96, 96, 3, padding=1),
            build_layer(96, FEATURE_COUNT, (4, 3), padding=(0, 1)),
        )
        self.context = nn.ModuleList(
            build_layer(FEATURE_COUNT, FEATURE_COUNT, (1, 3), padding=(0, dilation), dilation=(1, dilation))
            for dilation in CONTEXT_DILATIONS
        )
        # Sub-pixel convolution: each feature column predicts several frames.
        self.head = nn.Conv2d(FEATURE_COUNT, OUTPUT_SIZE * FRAMES_PER_COLUMN, 1)

    @classmethod
    def from_initial_model(cls, path: Path) -> Self:
        """Load the float `lines.onnx` of release 0.2.0 for fine-tuning, with its first layers frozen."""
        module = cls(has_batch_norm=False)  # the export has folded it into the convolutions
        labels = [label if label in INITIAL_VOCABULARY else UNKNOWN_TOKEN for label in VOCABULARY]
        rows = [
            *map(INITIAL_VOCABULARY.index, labels),
            *(len(INITIAL_VOCABULARY) + row for row in INITIAL_ATTRIBUTES),
        ]
        offsets = [NEW_CLASS_LOGIT_OFFSET * (label not in INITIAL_VOCABULARY) for label in VOCABULARY]
        offsets += [0] * GLYPH_ATTRIBUTE_COUNT
        try:
            graph = onnx.load(path).graph
            tensors = {
                tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer
            }
            values = [
                tensors[name] for node in graph.node if node.op_type == "Conv" for name in node.input[1:]
            ]
            *hidden, weight, bias = values
            head = (
                weight[rows * FRAMES_PER_COLUMN],
                (bias[rows] + torch.tensor(offsets)).repeat(FRAMES_PER_COLUMN),
            )
            module.load_state_dict(dict(zip(module.state_dict(), [*hidden, *head], strict=True)))
        except (OSError, DecodeError, LookupError, ValueError, RuntimeError) as error:
            raise BadInput(
                "invalid_parameter",
                f"{path} is not the lines.onnx of release 0.2.0.",
                parameter="initial_model",
            ) from error
        module.backbone[:FROZEN_LAYER_COUNT].requires_grad_(False)
        return module

    def forward(self, crops: Tensor) -> Tensor:
        features = self.backbone(crops)
        for layer in self.context:
            features = features + layer(features)
        return self.head(features).permute(0, 2, 3, 1).reshape(crops.shape[0], -1, OUTPUT_SIZE)


def compute_supervised_loss(output: Tensor, batch: Batch) -> Tensor:
    """Return the mean over lines of CTC, frame alignment and glyph attribute losses."""
    line_count, frame_count, _ = output.shape
    log_probabilities, attributes = (
        output[..., : len(VOCABULARY)].log_softmax(2),
        output[..., len(VOCABULARY) :],
    )
    ctc = functional.ctc_loss(
        log_probabilities.transpose(0, 1),
        batch.labels,
        torch.full((line_count,), frame_count),
        batch.label_counts,
        reduction="sum",
        zero_infinity=True,
    )
    # CTC alone may emit a label far from its glyph, where the attributes are undefined.
    alignment = functional.nll_loss(
        log_probabilities.flatten(0, 1),
        batch.frame_labels.flatten(),
        ignore_index=IGNORE_INDEX,
        reduction="none",
    )
    mask, targets = ~batch.attributes.isnan(), batch.attributes.nan_to_num()
    boxes = functional.smooth_l1_loss(
        attributes[..., :PRINTED], targets[..., :PRINTED], reduction="none", beta=0.2
    )
    flags = functional.binary_cross_entropy_with_logits(
        attributes[..., PRINTED:], targets[..., PRINTED:], reduction="none"
    )
    frame_losses = (
        ALIGNMENT_WEIGHT * alignment.sum()
        + BOX_WEIGHT * (boxes * mask[..., :PRINTED]).sum()
        + FLAG_WEIGHT * (flags * mask[..., PRINTED:]).sum()
    )
    return (ctc + frame_losses) / line_count
