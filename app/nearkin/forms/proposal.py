"""A first template from a reference image: its boxes, named after their printed labels."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.box_detection import detect_boxes
from nearkin.forms.box_shapes import DetectedBox
from nearkin.forms.layout import (
    MAX_CELL_COUNT,
    MAX_FIELD_COUNT,
    PAGE_COLUMNS,
    FieldBox,
    FieldType,
    TemplateField,
)
from nearkin.forms.printed_text import crop_block, find_labels, find_printed_blocks
from nearkin.forms.reference import REFERENCE_SIDE_PX
from nearkin.forms.registration import WorkingImage
from nearkin.forms.template import VERSION
from nearkin.imaging.png import encode_data_url
from nearkin.imaging.preview import encode_jpeg
from nearkin.imaging.types import ImageSource

MAX_LABEL_WORD_COUNT = 6
MAX_LABEL_WORD_LENGTH = 40  # of all words together
MAX_INTEGER_ASPECT = 4.5  # a wider box is proposed as text
TYPE_KEYWORDS: dict[str, FieldType] = {
    "date": "date", "dob": "date", "time": "time", "name": "text", "weight": "decimal", "price": "decimal",
    "amount": "decimal", "total": "integer", "number": "integer", "count": "integer",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class TemplateProposal:
    """The proposed `fields`, with boxes in the RGB `pixels`. The reference is `reduction` times as large."""

    fields: list[TemplateField]
    pixels: Pixels
    reduction: float

    def to_dict(self, image_path: str | None = None) -> dict[str, object]:
        """Return the template, with the path of the reference file, or else with `pixels` as a data URL."""
        scale = self.reduction if image_path else 1
        fields = [
            {
                "name": field.name,
                "type": field.type,
                "box": {key: int(getattr(field.box, key) * scale) for key in ("x", "y", "width", "height")},
            }
            | ({"cells": field.cells} if field.cells else {})
            for field in self.fields
        ]
        image = image_path or encode_data_url(encode_jpeg(self.pixels), "jpeg")
        return {"version": VERSION, "image": image, "fields": fields, "checks": []}


def propose_template(source: ImageSource, recognizers: Recognizers) -> TemplateProposal:
    """Without the text model, the fields are numbered instead of named."""
    image = source.decode(side=REFERENCE_SIDE_PX)
    pixels = image.composite_alpha()
    pixels = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    gray = as_pixels(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    working = WorkingImage.from_gray(gray)
    boxes, blocks = detect_boxes(working.foreground, partial(find_printed_blocks, recognizers, gray, working))
    boxes = boxes[:MAX_FIELD_COUNT]

    @cache
    def read_label(index: int | None) -> str:
        reading = None if index is None else recognizers.read_text(crop_block(gray, blocks[index], working))
        words = re.findall(r"\w+", reading.text.casefold()) if reading else []
        return "_".join(words[:MAX_LABEL_WORD_COUNT])[:MAX_LABEL_WORD_LENGTH]

    labels = [find_labels(blocks, box.rectangle, is_checkbox=box.kind == "checkbox") for box in boxes]
    beside_counts = Counter(beside for beside, _ in labels)
    fields, name_counts = [], Counter(PAGE_COLUMNS)
    for position, (box, (beside, above)) in enumerate(zip(boxes, labels, strict=True), 1):
        # In a table, a row's label is shared, and the column's heading tells its fields apart.
        parts = read_label(beside), read_label(above) if beside is None or beside_counts[beside] > 1 else ""
        name = stem = "_".join(filter(None, parts)) or f"field_{position}"
        while name in name_counts:
            name_counts[stem] += 1
            name = f"{stem}_{name_counts[stem]}"
        name_counts[name] = 1
        left, top, right, bottom = (
            np.rint(box.rectangle / working.scale).clip(0, gray.shape[::-1] * 2).tolist()
        )
        cells = min(box.cell_count, MAX_CELL_COUNT) if box.cell_count else None
        fields.append(
            TemplateField(
                name, _guess_type(box, name), FieldBox(left, top, right - left, bottom - top), cells
            )
        )
    return TemplateProposal(fields, pixels, image.width / gray.shape[1])


def _guess_type(box: DetectedBox, name: str) -> FieldType:
    left, top, right, bottom = box.rectangle
    if box.kind == "checkbox":
        return "checkbox"
    default: FieldType = (
        "integer" if box.kind == "comb" or right - left < MAX_INTEGER_ASPECT * (bottom - top) else "text"
    )
    return next((TYPE_KEYWORDS[word] for word in name.split("_") if word in TYPE_KEYWORDS), default)
