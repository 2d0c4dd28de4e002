"""A prepared template: everything that is computed once from the reference image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.documents.recognizers import Recognizers
from nearkin.forms.checkboxes import CheckboxModel, build_checkbox_models
from nearkin.forms.foreground import dilate_mask
from nearkin.forms.layout import FormLayout, TemplateField, create_template_error
from nearkin.forms.patches import PatchGeometry, get_box_edges
from nearkin.forms.print_model import PrintModel, ReferencePatch, measure_strength
from nearkin.forms.printed_text import find_labels, find_printed_blocks
from nearkin.forms.reference_content import classify_contents
from nearkin.forms.registration import Registrar, WorkingImage
from nearkin.forms.verification import TextVerifier
from nearkin.forms.warp import MIN_INLIER_COUNT, sample_image
from nearkin.imaging.types import ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints

REFERENCE_SIDE_PX = 2000  # the reference is decoded at one to two times this size
MAX_PATCH_AREA_PX = 16_000_000  # of all fields together; it bounds a template's memory and the time of a page
FRAME_INSET_PX = 4  # of the working image; the corners of a frame may lie this far inside a field's box
BOX_TOLERANCE_PX = 2  # by which a box may exceed the image, after rounding


@dataclass(frozen=True, slots=True)
class FieldModel:
    """How to read one field. `separator_model` leaves in the printed separators of a date, a time or a decimal."""

    field: TemplateField
    print_model: PrintModel
    separator_model: PrintModel | None = None
    checkbox: CheckboxModel | None = None


@dataclass(frozen=True, slots=True)
class Reference:
    """Immutable, and shared by all threads."""

    layout: FormLayout
    registrar: Registrar
    verifier: TextVerifier
    fields: list[FieldModel]
    patch_area: int


def prepare_reference(layout: FormLayout, source: ImageSource, recognizers: Recognizers) -> Reference:
    image = source.decode(side=REFERENCE_SIDE_PX, color=False)
    _validate_boxes(layout, image.width, image.height)
    gray = image.composite_alpha()
    working = WorkingImage.from_gray(gray)
    scale = working.scale * max(gray.shape) / max(image.width, image.height)  # from the template's pixels
    boxes = [get_box_edges(field.box, scale) for field in layout.fields]
    field_mask, static_mask = np.zeros_like(working.foreground), np.ones_like(working.foreground)
    for left, top, right, bottom in np.rint(boxes).astype(int).tolist():
        field_mask[top:bottom, left:right] = 1
        static_mask[top:bottom, left:right][
            FRAME_INSET_PX:-FRAME_INSET_PX, FRAME_INSET_PX:-FRAME_INSET_PX
        ] = 0
    registrar = Registrar(working.foreground, static_mask)
    if registrar.corner_count < MIN_INLIER_COUNT:
        raise create_template_error("the reference has too little print to align pages to", "image")
    static_print = working.foreground * static_mask  # the slant of handwriting must not count as skew
    geometries = [
        PatchGeometry.from_field(field, static_print, scale) for field in iter_with_checkpoints(layout.fields)
    ]
    patch_area = sum(geometry.width * geometry.height for geometry in geometries)
    if patch_area > MAX_PATCH_AREA_PX:
        raise create_template_error(
            f"the boxes cover more than {MAX_PATCH_AREA_PX:,} pixels at reading size", "fields"
        )
    patches = [
        ReferencePatch.from_foreground(
            geometry.sample_patch(gray, lambda points: points / working.scale)[1],
            geometry,
            field.cells or 1,
            sample_image(field_mask, geometry.map_points, geometry.width, geometry.height, 0),
        )
        for field, geometry in iter_with_checkpoints(zip(layout.fields, geometries, strict=True))
    ]
    blocks = find_printed_blocks(recognizers, gray, working, field_mask)
    labeled_fields = {
        index: field.name
        for field, box in zip(layout.fields, boxes, strict=True)
        for index in find_labels(blocks, box, is_checkbox=field.type == "checkbox")
        if index is not None
    }
    verifier = TextVerifier(working.foreground, blocks, labeled_fields)
    return Reference(
        layout, registrar, verifier, _build_field_models(layout.fields, patches, recognizers), patch_area
    )


def _validate_boxes(layout: FormLayout, width: int, height: int) -> None:
    for field in layout.fields:
        _, _, right, bottom = get_box_edges(field.box, 1)
        if right > width + BOX_TOLERANCE_PX or bottom > height + BOX_TOLERANCE_PX:
            problem = (
                f"it ends at ({right:g}, {bottom:g}), outside the reference of {width} x {height} pixels"
            )
            raise create_template_error(problem, "box", field.name)


def _build_field_models(
    fields: Sequence[TemplateField], patches: Sequence[ReferencePatch], recognizers: Recognizers
) -> list[FieldModel]:
    print_level = float(
        np.quantile([measure_strength(patch.foreground * (patch.content == 0)) for patch in patches], 0.75)
    )
    checkbox_patches = [
        patch for field, patch in zip(fields, patches, strict=True) if field.type == "checkbox"
    ]
    checkboxes = iter(build_checkbox_models(checkbox_patches, print_level, recognizers))
    models = []
    for field, patch, content in zip(
        fields, patches, classify_contents(fields, patches, recognizers, print_level), strict=True
    ):
        if field.type == "checkbox":
            checkbox = next(checkboxes)
            models.append(FieldModel(field, checkbox.print_model, checkbox=checkbox))
            continue
        writing = patch.content & dilate_mask(patch.neighbor_boxes, 2)
        if content.kind == "value":
            columns = slice(*content.value_columns)
            writing[:, columns] = patch.content[:, columns]
        separator_model = (
            PrintModel.from_patch(patch, patch.content, print_level) if content.kind == "separators" else None
        )
        models.append(FieldModel(field, PrintModel.from_patch(patch, writing, print_level), separator_model))
    return models
