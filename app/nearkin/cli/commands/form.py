"""`nearkin form`."""

import json
import os
import sys
from pathlib import Path

from tqdm import tqdm

from nearkin.cli.batch import find_input_files
from nearkin.cli.context import open_client
from nearkin.cli.drawings import encode_drawing, exclude_drawings, save_drawing
from nearkin.cli.output import print_notice
from nearkin.documents.document import get_output_format
from nearkin.errors import BadInput, Unavailable
from nearkin.forms.batch import FormBatch
from nearkin.forms.overlay import draw_proposal, draw_readings
from nearkin.forms.results import FormReading
from nearkin.forms.template import load_template
from nearkin.imaging.discovery import escape_filename
from nearkin.imaging.preview import render_page_preview
from nearkin.library.client import Nearkin
from nearkin.runtime.atomic_file import write_atomically


def run_form_command(
    paths: list[Path],
    template_path: Path | None,
    reference_path: Path | None,
    output_path: Path | None,
    drawing_directory: Path | None,
) -> int:
    if output_path and not output_path.parent.is_dir():
        raise BadInput("no_such_folder", f"{output_path.parent} is not a directory.")
    if template_path and paths:
        return read_forms(template_path, paths, output_path, drawing_directory)
    if reference_path and output_path and output_path.suffix.lower() == ".json" and not paths:
        return create_template(reference_path, output_path, drawing_directory)
    raise BadInput(
        "invalid_parameter",
        "Use `--template FILE` with the files to read, or `--init IMAGE --out FILE.json` alone.",
    )


def read_forms(
    template_path: Path, paths: list[Path], output_path: Path | None, drawing_directory: Path | None
) -> int:
    """Return the exit status: 1 if a page was unreadable or of another form. Every page gets its row."""
    output_format = get_output_format(output_path) if output_path else "csv"
    if output_path and output_path.resolve() == template_path.resolve():
        raise BadInput("invalid_parameter", f"--out would overwrite the template {template_path}.")
    template = load_template(template_path)
    files = exclude_drawings(find_input_files(paths), paths, output_path)
    paths_by_name = {escape_filename(str(path)): path for path in files}
    forms: list[FormReading] = []
    with open_client() as client, tqdm(total=len(files), unit="form", disable=None, delay=0.5) as progress:
        for form in client.each_form(template, *files, field_pictures=output_format == "xlsx"):
            progress.total = (progress.total or 0) + (form.page == 1) * (form.page_count - 1)
            forms.append(form)
            if drawing_directory and form.reason in (None, "no_match"):
                path = paths_by_name[form.file]
                pixels = render_page_preview(client.decoder.open_pages(path, form.page)[-1], form.rotation)
                save_drawing(drawing_directory, len(forms), path, draw_readings(form, pixels))
            progress.update()
        if any(field.reason == "text_model_unavailable" for form in forms for field in form.fields.values()):
            _report_missing_text_model(client, "text fields were not read")
    batch = FormBatch(forms, template.layout)
    if output_path:
        batch.save(output_path)
    else:
        sys.stdout.buffer.write(batch.to_csv())
    _print_summary(forms)
    return int(any(form.reason for form in forms))


def create_template(reference_path: Path, output_path: Path, drawing_directory: Path | None) -> int:
    """Write the proposed template and a drawing of it. An existing template may hold edits, so it is kept."""
    if output_path.exists():
        raise BadInput("file_exists", f"{output_path} exists. Delete it, or choose another --out.")
    with open_client() as client:
        proposal = client.propose_template(reference_path)
        if not proposal.fields:
            raise BadInput(
                "no_fields",
                f"{reference_path} shows no box, comb or underline. docs/forms.md shows how to write a template.",
            )
        _report_missing_text_model(client, "the fields are numbered instead of named")
    image_path = Path(os.path.relpath(reference_path.resolve(), output_path.resolve().parent)).as_posix()
    write_atomically(
        output_path, format_template(proposal.to_dict(image_path)).encode(errors="backslashreplace")
    )
    drawing_path = (drawing_directory or output_path.parent) / f"{output_path.stem}-fields.jpg"
    drawing_path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(drawing_path, encode_drawing(draw_proposal(proposal)))
    print_notice(
        f"Proposed {len(proposal.fields)} fields in {output_path}, drawn in {drawing_path}. Check each one."
    )
    return 0


def format_template(template: dict[str, object]) -> str:
    """Return JSON with one line per field, which is easy to edit."""

    def format_value(value: object) -> str:
        if isinstance(value, list) and value:
            return (
                "[\n" + ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in value) + "\n  ]"
            )
        return json.dumps(value, ensure_ascii=False)

    return (
        "{\n" + ",\n".join(f'  "{key}": {format_value(value)}' for key, value in template.items()) + "\n}\n"
    )


def _report_missing_text_model(client: Nearkin, consequence: str) -> None:
    try:
        client.text_model.load_model()
    except Unavailable as error:
        print_notice(f"warning: {consequence}. {error}")


def _print_summary(forms: list[FormReading]) -> None:
    for form in forms:
        if form.reason:
            print_notice(f"{form.reason}: {form.file}, page {form.page}: {form.detail}")
    read_count = sum(form.reason is None for form in forms)
    review_count = sum(field.needs_review for form in forms for field in form.fields.values())
    failed_count = sum(check.passed is False for form in forms for check in form.checks)
    print_notice(
        f"Forms read: {read_count} of {len(forms)}. Fields to check: {review_count}. Failed checks: {failed_count}."
    )
