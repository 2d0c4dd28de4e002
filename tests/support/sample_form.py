"""The sample form, an exam cover. `python -m tests.support.sample_form` writes it to samples/form."""

import io
from dataclasses import replace
from pathlib import Path

from PIL import Image

from nearkin.cli.commands.form import format_template
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support.form_capture import photograph_page, scan_page
from tests.support.form_filling import fill_form, load_clear_handwriting
from tests.support.form_layouts import ROSTER, PrintedField, PrintedForm, build_template, render_blank_form

SAMPLE_DIRECTORY = BUNDLED_DIRECTORY / "samples/form"
HANDWRITING_FONT = "KleeOne-Regular.ttf"  # Debian's fonts-klee, under the SIL Open Font License
HANDWRITING_SEEDS = (1, 2, 12)  # chosen to give legible digits
QUESTIONS = ("q1", "q2", "q3")
SAMPLE_FORM = PrintedForm(
    "Geography exam, paper 1",
    ["Write in blue or black ink. The examiner enters the marks."],
    [
        PrintedField(
            "name", "text", "underline", (250, 240, 560, 60), "Name", (100, 278), choices=ROSTER[:6]
        ),
        PrintedField("candidate", "integer", "comb", (250, 340, 224, 60), "Candidate", (100, 370), cells=4),
        PrintedField("date", "date", "box", (590, 340, 220, 60), "Date", (520, 370)),
        PrintedField("resit", "checkbox", "square", (100, 440, 34, 34), "Second attempt", (150, 457)),
        *(
            PrintedField(name, "integer", "box", (250, top, 168, 64), f"Question {name[1]}", (100, top + 32))
            for name, top in zip(QUESTIONS, (530, 594, 658), strict=True)
        ),
        PrintedField("total", "integer", "comb", (250, 750, 168, 64), "Total", (100, 782), cells=3),
    ],
    [(QUESTIONS, "total")],
    size=(900, 1000),
)
# The examiner of the third copy added wrongly.
SAMPLE_VALUES = {
    filename: dict(zip((field.name for field in SAMPLE_FORM.fields), values, strict=True))
    for filename, values in {
        "copy-1.jpg": ("Ada Okafor", "4172", "12/06/27", "false", "28", "35", "41", "104"),
        "copy-2.jpg": ("Daniel Kim", "3058", "12/06/27", "true", "19", "7", "36", "62"),
        "copy-3.jpg": ("Elena Rossi", "2963", "14/06/27", "false", "30", "24", "33", "78"),
    }.items()
}


def write_sample_form() -> None:
    """Write the blank form, its template, two photographed copies and a scanned one."""
    font_path = next(Path("/usr/share/fonts").rglob(HANDWRITING_FONT))
    handwriting = replace(load_clear_handwriting(), fonts=[font_path])
    (SAMPLE_DIRECTORY / "copies").mkdir(parents=True, exist_ok=True)
    render_blank_form(SAMPLE_FORM).save(SAMPLE_DIRECTORY / "blank.png", optimize=True)
    (SAMPLE_DIRECTORY / "template.json").write_text(format_template(build_template(SAMPLE_FORM, "blank.png")))
    for seed, (filename, values) in enumerate(SAMPLE_VALUES.items(), 1):
        page = fill_form(SAMPLE_FORM, values, HANDWRITING_SEEDS[seed - 1], handwriting)
        content = (
            scan_page(page, seed)
            if seed == 2
            else photograph_page(page, seed, side=1200, severity=0.7, rotate=False)
        )
        Image.open(io.BytesIO(content)).convert("L").save(
            SAMPLE_DIRECTORY / "copies" / filename, quality=60, optimize=True
        )


if __name__ == "__main__":
    write_sample_form()
