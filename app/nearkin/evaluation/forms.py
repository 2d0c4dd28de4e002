"""Accuracy of form reading on labeled copies of one form."""

from collections.abc import Iterator
from pathlib import Path

from nearkin.errors import BadInput, catch_bad_input
from nearkin.evaluation.metrics import Evaluation, EvaluationRecord, compute_wilson_interval
from nearkin.evaluation.numbers import normalize_number
from nearkin.evaluation.runner import load_labels, require_records
from nearkin.evaluation.tables import THUMBNAIL_STRIDE_PX, UNSCORED_LABEL, crop_preview
from nearkin.forms.layout import FieldType
from nearkin.forms.results import FormReading
from nearkin.forms.template import Template, load_template
from nearkin.imaging.png import encode_png
from nearkin.imaging.preview import render_page_preview
from nearkin.library.client import Nearkin
from nearkin.runtime.parallel import map_parallel

type FieldLabels = dict[str, bool | str]

TEMPLATE_FILENAME = "template.json"
BLANK_ANSWER = "(blank)"


def evaluate_forms(client: Nearkin, directory: Path) -> Evaluation:
    """Score the first page of each file against its fields in truth.json, where null is a page of another form."""
    template = load_template(directory / TEMPLATE_FILENAME)
    labels = load_labels(directory, dict[str, FieldLabels | None])
    names = {field.name for field in template.layout.fields}
    for filename, field_labels in labels.items():
        if unknown := (field_labels or {}).keys() - names:
            raise BadInput(
                "bad_label", f"{filename} has a label for '{min(unknown)}', which the template lacks."
            )
    evaluation = Evaluation(
        "forms",
        "A blank is an answer. Numbers are compared without padding zeros, and texts without case and spaces.",
    )

    def score_file(filename: str) -> tuple[FormReading, list[EvaluationRecord]]:
        form = next(client.each_form(template, directory / filename, field_pictures=False))
        return form, list(_score_fields(client, template, directory / filename, form, labels[filename] or {}))

    foreign_results = []
    results = map_parallel(
        lambda filename: catch_bad_input(score_file, filename),
        list(labels),
        client.settings.threads,
        unit="form",
    )
    for filename, result in zip(labels, results, strict=True):
        if isinstance(result, BadInput):
            evaluation.skipped.append((str(directory / filename), result.detail))
        elif labels[filename] is None:
            foreign_results.append(result[0].reason == "no_match")
        else:
            evaluation.records += result[1]
    require_records(evaluation)
    if foreign_results:
        evaluation.extra_rates["other forms called no_match"] = compute_wilson_interval(
            sum(foreign_results), len(foreign_results)
        )
    return evaluation


def normalize_field_text(field_type: FieldType, text: str) -> str:
    """Return the form of a field's text in which it is compared with its label."""
    if not text:
        return BLANK_ANSWER
    if field_type in ("text", "checkbox"):
        return "".join(text.split()).casefold()
    return (normalize_number(text) or "").lstrip("0") or "0"


def _score_fields(
    client: Nearkin, template: Template, path: Path, form: FormReading, labels: FieldLabels
) -> Iterator[EvaluationRecord]:
    if form.reason not in (None, "no_match"):
        raise BadInput(form.reason, form.detail or "")
    preview = render_page_preview(client.decoder.open_pages(path, 1)[0], form.rotation)
    thumbnail = encode_png(preview[::THUMBNAIL_STRIDE_PX, ::THUMBNAIL_STRIDE_PX])
    for field in template.layout.fields:
        if (label := str(labels.get(field.name, UNSCORED_LABEL))) == UNSCORED_LABEL:
            continue
        expected, location = normalize_field_text(field.type, label), f", field {field.name}"
        if (reading := form.fields.get(field.name)) is None:
            yield EvaluationRecord(path, expected, None, None, form.reason, 0, [], location, thumbnail)
            continue
        is_accepted = reading.reason in (None, "blank")
        guess = normalize_field_text(field.type, reading.text or "") if is_accepted or reading.text else None
        crop = (
            encode_png(crop_preview(preview, reading.box, preview.shape[1] / form.width))
            if reading.box
            else thumbnail
        )
        yield EvaluationRecord(
            path,
            expected,
            guess if is_accepted else None,
            guess,
            reading.reason,
            reading.confidence,
            [],
            location,
            crop,
        )
