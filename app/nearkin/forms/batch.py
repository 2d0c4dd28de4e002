"""The results of many copies of one form, their export as one row each, and their correction."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from nearkin.documents.dataframes import build_dataframe
from nearkin.documents.document import OutputFormat, get_output_format
from nearkin.documents.export_csv import export_csv
from nearkin.documents.export_xlsx import export_xlsx
from nearkin.documents.sheet import REVIEW_PREFIX, Sheet, SheetCell
from nearkin.errors import BadInput, TooLarge
from nearkin.forms.candidates import interpret_text
from nearkin.forms.checks import apply_checks
from nearkin.forms.layout import MAX_NAME_LENGTH, PAGE_COLUMNS, FormLayout, TemplateField, validate_layout
from nearkin.forms.results import FieldReading, FormReading
from nearkin.runtime.atomic_file import write_atomically
from nearkin.runtime.scheduler import iter_with_checkpoints

if TYPE_CHECKING:
    import pandas as pd

MAX_CORRECTED_VALUE_COUNT = 500_000  # forms times their fields and the terms of their checks, in one request


@dataclass(frozen=True, slots=True)
class FormBatch:
    """One entry of `forms` for every page of every file, in order, and the template's `layout`."""

    forms: list[FormReading]
    layout: FormLayout

    def to_csv(self) -> bytes:
        return export_csv([self._build_sheet()])

    def to_xlsx(self) -> bytes:
        return export_xlsx([self._build_sheet()])

    def to_json(self) -> bytes:
        return orjson.dumps(self)

    def to_pandas(self) -> pd.DataFrame:
        """Return one row per form. Rejected values are missing; the accepted terms of a failed check are kept."""
        return build_dataframe(self._list_column_names(), self._build_rows(mark_failed_terms=False))

    def export(self, output_format: OutputFormat) -> bytes:
        return {"json": self.to_json, "csv": self.to_csv, "xlsx": self.to_xlsx}[output_format]()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .xlsx or .json file atomically."""
        write_atomically(path, self.export(get_output_format(Path(path))))

    def _list_column_names(self) -> list[str]:
        check_names = (f"{' + '.join(check.sum)} = {check.equals}" for check in self.layout.checks)
        return [*PAGE_COLUMNS, *(field.name for field in self.layout.fields), *check_names]

    def _build_sheet(self) -> Sheet:
        header = [SheetCell(name) for name in self._list_column_names()]
        return Sheet("forms", [header, *self._build_rows(mark_failed_terms=True)], has_header=True)

    def _build_rows(self, *, mark_failed_terms: bool) -> list[list[SheetCell]]:
        terms = {name for check in self.layout.checks for name in (*check.sum, check.equals)}
        rows = []
        for form in self.forms:
            row = [SheetCell(form.file), SheetCell(str(form.page), "number", form.page)]
            if form.reason:
                row += [SheetCell(REVIEW_PREFIX + form.reason, "review")] * len(self.layout.fields)
                row += [SheetCell()] * len(self.layout.checks)
            else:
                row += [
                    _build_cell(field, form.fields[field.name], field.name in terms, mark_failed_terms)
                    for field in self.layout.fields
                ]
                row += [
                    SheetCell() if check.passed is None else SheetCell.from_boolean(check.passed)
                    for check in form.checks
                ]
            rows.append(row)
        return rows


def _build_cell(
    field: TemplateField, reading: FieldReading, is_term: bool, mark_failed_terms: bool
) -> SheetCell:
    if reading.needs_review and (mark_failed_terms or reading.reason not in (None, "blank")):
        return SheetCell(
            REVIEW_PREFIX + (reading.text or reading.reason or ""), "review", picture=reading.picture
        )
    if isinstance(reading.value, bool):
        return SheetCell.from_boolean(reading.value)
    if reading.value is None:
        return SheetCell(reading.text or "")
    # The zeros before a quantity only fill its comb. Any other number may be an identifier, and keeps them.
    is_quantity = is_term or field.min is not None or field.max is not None
    text = str(reading.value) if is_quantity and isinstance(reading.value, int) else reading.text
    return SheetCell(text or "", "number", reading.value)


def apply_corrections(batch: FormBatch) -> FormBatch:
    """Make each accepted field's `number` and `value` follow its `text`, and evaluate the checks again."""
    layout = batch.layout
    validate_layout(layout)
    try:
        batch.to_json()
    except orjson.JSONEncodeError as error:
        raise BadInput("bad_json", f"The forms cannot be exported: {error}.") from error
    values_per_form = len(layout.fields) + sum(len(check.sum) + 1 for check in layout.checks)
    if len(batch.forms) * values_per_form > MAX_CORRECTED_VALUE_COUNT:
        raise TooLarge(
            "too_many_fields",
            f"The forms have more than {MAX_CORRECTED_VALUE_COUNT:,} fields and terms. Send fewer at a time.",
        )
    return FormBatch([_correct_form(form, layout) for form in iter_with_checkpoints(batch.forms)], layout)


def _correct_form(form: FormReading, layout: FormLayout) -> FormReading:
    if form.reason:
        return replace(form, fields={}, checks=[])
    if differing := form.fields.keys() ^ {field.name for field in layout.fields}:
        name = min(differing)[:MAX_NAME_LENGTH]
        raise BadInput(
            "bad_json",
            f"Each form must have exactly the fields of `layout`, but '{name}' differs.",
            field=name,
        )
    readings, checks = apply_checks(
        layout, {field.name: _correct_field(field, form.fields[field.name]) for field in layout.fields}
    )
    return replace(form, fields=readings, checks=checks)


def _correct_field(field: TemplateField, reading: FieldReading) -> FieldReading:
    if reading.reason is not None:
        return replace(
            reading, number=None, value=None, text=None if reading.reason == "blank" else reading.text
        )
    if reading.confirmed:  # a person may accept a value beyond the field's range or choices
        field = replace(field, min=None, max=None, length=None, choices=None)
    corrected = interpret_text(field, (reading.text or "").strip(), reading.confidence)
    return replace(
        reading, number=corrected.number, value=corrected.value, text=corrected.text, reason=corrected.reason
    )
