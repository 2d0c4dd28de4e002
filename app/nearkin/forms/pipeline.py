"""Reading one page: match it to the reference, recognize each field, and apply the checks."""

from dataclasses import replace
from functools import partial

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.alignment import AlignedPatch
from nearkin.forms.candidates import BLANK_RECOGNITION, Recognition, decide_field
from nearkin.forms.checkboxes import recognize_checkbox
from nearkin.forms.checks import apply_checks, decode_jointly
from nearkin.forms.combs import join_cells, split_cells
from nearkin.forms.number_reading import recognize_comb, recognize_number
from nearkin.forms.page_matching import PageMatch, match_page
from nearkin.forms.reference import FieldModel, Reference
from nearkin.forms.results import FieldReading, FormReading
from nearkin.forms.text_reading import match_number_choices, recognize_text
from nearkin.forms.writing import Writing, extract_writing
from nearkin.imaging.png import encode_data_url, encode_png
from nearkin.imaging.types import Box, ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints

DOUBT_FACTOR = 0.5  # for the candidates of a field that is poorly aligned, or whose writing is incomplete
PICTURE_MARGIN_PX = 10


def read_form(
    reference: Reference, recognizers: Recognizers, source: ImageSource, *, pictures: bool
) -> FormReading:
    """Read one page. The caller sets its file name and page number."""
    match = match_page(reference, recognizers, source)
    size = match.image.width, match.image.height
    if match.mismatch:
        return FormReading("", width=size[0], height=size[1], reason="no_match", detail=match.mismatch)
    recognitions = {
        model.field.name: _recognize_field(model, recognizers, patch, match.print_level)
        if patch
        else Recognition([], "not_visible")
        for model, patch in iter_with_checkpoints(zip(reference.fields, match.patches, strict=True))
    }
    for name in match.misaligned_fields:
        recognitions[name] = recognitions[name].scale_probabilities(DOUBT_FACTOR)
    decoded = decode_jointly(reference.layout, recognitions)
    readings, checks = apply_checks(
        reference.layout,
        {field.name: decide_field(field, decoded[field.name]) for field in reference.layout.fields},
    )
    for model, patch in zip(reference.fields, match.patches, strict=True):
        if patch:
            readings[model.field.name] = _locate_reading(
                readings[model.field.name], model, patch, match, pictures
            )
    width, height = size[::-1] if match.rotation % 180 else size
    return FormReading(
        "", width=width, height=height, rotation=match.rotation, fields=readings, checks=checks
    )


def _recognize_field(
    model: FieldModel, recognizers: Recognizers, patch: AlignedPatch, print_level: float
) -> Recognition:
    field = model.field
    if model.checkbox:
        return recognize_checkbox(model.checkbox, patch.foreground, print_level)
    extract = partial(
        extract_writing,
        foreground=patch.foreground,
        print_level=print_level,
        keeps_faint_marks=not field.cells or field.type == "decimal",
    )
    if (writing := extract(model.print_model)) is None:
        return BLANK_RECOGNITION
    if model.separator_model:
        writing = extract(model.separator_model) or writing
    cells = (
        split_cells(writing.ink, model.print_model.geometry.get_cell_edges(field.cells))
        if field.cells
        else None
    )
    if cells and all(cell is None for cell in cells):
        return BLANK_RECOGNITION
    if field.type == "text" and not (field.choices and all(map(str.isdigit, field.choices))):
        recognition = recognize_text(
            recognizers, field, Writing(join_cells(cells), None, False) if cells else writing
        )
    else:
        number_field = replace(field, type="integer") if field.type == "text" else field
        recognition = match_number_choices(
            field,
            recognize_comb(recognizers, number_field, cells)
            if cells
            else recognize_number(recognizers, number_field, writing),
        )
    return recognition.scale_probabilities(DOUBT_FACTOR) if writing.is_incomplete else recognition


def _locate_reading(
    reading: FieldReading, model: FieldModel, patch: AlignedPatch, match: PageMatch, pictures: bool
) -> FieldReading:
    """Add the field's position on the upright page, and its picture if it needs review."""
    corners = np.rint(_map_to_upright_page(patch.corners, match)).astype(int)
    picture = None
    if pictures and reading.needs_review:
        picture = encode_data_url(
            encode_png(patch.gray[model.print_model.geometry.get_box_slices(PICTURE_MARGIN_PX)])
        )
    box = Box(*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist())
    return replace(reading, box=box, corners=corners.tolist(), picture=picture)


def _map_to_upright_page(points: Floats, match: PageMatch) -> Floats:
    size = np.array([match.image.width, match.image.height])
    points = (points * size / match.image.pixels.shape[1::-1]).clip(0, size)
    for _ in range(match.rotation // 90):
        points, size = np.column_stack([size[1] - points[:, 1], points[:, 0]]), size[::-1]
    return points
