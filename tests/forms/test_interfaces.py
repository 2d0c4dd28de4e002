"""The library, the command and the routes, on the sample form."""

import csv
import io
import json
import shutil

import openpyxl
import pytest
from fastapi.testclient import TestClient
from PIL import Image

import nearkin
from nearkin.api.app import create_app
from nearkin.cli.main import main
from nearkin.errors import BadInput
from nearkin.forms import reader as form_reader
from nearkin.forms.reference_cache import MAX_ENTRY_COUNT
from nearkin.library.reader import Reader
from nearkin.settings import BUNDLED_DIRECTORY, Settings
from tests.api.helpers import parse_problem
from tests.support.form_layouts import encode_template, generate_form, render_blank_form
from tests.support.sample_form import SAMPLE_DIRECTORY, SAMPLE_FORM, SAMPLE_VALUES

TEMPLATE_PATH = SAMPLE_DIRECTORY / "template.json"
TEMPLATE_JSON = encode_template(SAMPLE_FORM, render_blank_form(SAMPLE_FORM))
COPIES = [SAMPLE_DIRECTORY / "copies" / filename for filename in SAMPLE_VALUES]
OTHER_PAGE = BUNDLED_DIRECTORY / "samples/sheet.jpg"
HEADER = [
    "file",
    "page",
    "name",
    "candidate",
    "date",
    "resit",
    "q1",
    "q2",
    "q3",
    "total",
    "q1 + q2 + q3 = total",
]


@pytest.fixture
def http_client(tmp_path):
    settings = Settings(weights_dir=tmp_path / "no-weights", templates_dir=SAMPLE_DIRECTORY, max_pages=3)
    with TestClient(create_app(settings)) as client:
        yield client


@pytest.fixture
def run_cli(capsysbinary, monkeypatch, tmp_path):
    monkeypatch.setenv("NEARKIN_WEIGHTS_DIR", str(tmp_path / "no-weights"))
    return lambda *arguments: (main([str(argument) for argument in arguments]), capsysbinary.readouterr().out)


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def post_forms(client, *paths, query="", template=TEMPLATE_JSON):
    files = [("file", (path.name, path.read_bytes())) for path in paths]
    return client.post(f"/predict/form{query}", files=files, data={"template": template} if template else {})


def test_sample_form_is_read_exactly(text_reader):
    batch = text_reader.read_forms(TEMPLATE_PATH, *COPIES)
    assert [{name: field.text for name, field in form.fields.items()} for form in batch.forms] == list(
        SAMPLE_VALUES.values()
    )
    assert [form.checks[0].passed for form in batch.forms] == [True, True, False]


def test_module_function_reads_each_page_of_a_pdf():
    first, *others = (
        Image.open(io.BytesIO(path.read_bytes())) for path in (COPIES[0], OTHER_PAGE, COPIES[1])
    )
    first.save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=others, resolution=150)
    forms = nearkin.read_forms(TEMPLATE_PATH, pdf.getvalue()).forms
    assert [(form.page, form.reason) for form in forms] == [(1, None), (2, "no_match"), (3, None)]
    assert forms[2].fields["total"].value == 62


def test_unreadable_file_among_many_keeps_its_row(reader, tmp_path):
    forms = reader.read_forms(
        TEMPLATE_PATH, tmp_path / "absent.jpg", COPIES[0].read_bytes()[:9000], COPIES[0]
    ).forms
    assert [form.reason for form in forms] == ["unread", "damaged_page", None]
    with pytest.raises(BadInput):
        reader.read_forms(TEMPLATE_PATH, tmp_path / "absent.jpg")


def test_files_are_opened_one_at_a_time(reader):
    files = [io.BytesIO(path.read_bytes()) for path in COPIES]
    next(reader.each_form(TEMPLATE_PATH, *files))
    assert [file.tell() > 0 for file in files] == [True, False, False]


def test_reference_is_prepared_once_until_it_is_evicted(monkeypatch):
    calls, prepare_reference = [], form_reader.prepare_reference
    monkeypatch.setattr(
        form_reader, "prepare_reference", lambda *arguments: calls.append(1) or prepare_reference(*arguments)
    )
    reader, template = Reader(Settings.model_construct()), json.loads(TEMPLATE_JSON) | {"checks": []}
    for field_count in (1, 1, *range(2, MAX_ENTRY_COUNT + 2), 1):
        reader.read_forms(template | {"fields": template["fields"][:field_count]})
    assert len(calls) == MAX_ENTRY_COUNT + 2


def test_exports_mark_failed_terms_and_foreign_pages(reader):
    batch = reader.read_forms(TEMPLATE_PATH, *COPIES[1:], OTHER_PAGE)
    header, *rows = parse_csv(batch.to_csv())
    assert header == HEADER
    assert [row[5:] for row in rows] == [
        ["TRUE", "19", "7", "36", "62", "TRUE"],
        ["FALSE", "?30", "?24", "?33", "?78", "FALSE"],
        ["?no_match"] * 5 + [""],
    ]
    sheet = openpyxl.load_workbook(io.BytesIO(batch.to_xlsx())).active
    assert [cell.value for cell in sheet[2]][5:] == [True, 19, 7, 36, 62, True]
    assert {(image.anchor._from.row, image.anchor._from.col) for image in sheet._images} >= {
        (2, column) for column in range(6, 10)
    }
    with pytest.warns(UserWarning, match="needs_review"):
        frame = batch.to_pandas()
    assert (frame["total"].dropna().tolist(), str(frame["resit"].dtype)) == ([62, 78], "boolean")


def test_command_writes_a_row_and_a_drawing_for_every_page(run_cli, tmp_path):
    status, output = run_cli("form", "--template", TEMPLATE_PATH, SAMPLE_DIRECTORY / "copies")
    assert (status, [row[9] for row in parse_csv(output)]) == (0, ["total", "104", "62", "?78"])
    options = "--out", tmp_path / "rows.json", "--draw", tmp_path / "drawn"
    assert run_cli("form", "--template", TEMPLATE_PATH, COPIES[0], OTHER_PAGE, *options) == (1, b"")
    assert [form["reason"] for form in json.loads((tmp_path / "rows.json").read_bytes())["forms"]] == [
        None,
        "no_match",
    ]
    assert len(list((tmp_path / "drawn").iterdir())) == 2


def test_commands_do_not_overwrite_a_template(run_cli, tmp_path):
    (path := tmp_path / "template.json").write_bytes(TEMPLATE_JSON)
    assert run_cli("form", "--template", path, COPIES[0], "--out", path)[0] == 1
    assert run_cli("form", "--init", COPIES[0], "--out", path)[0] == 1
    assert path.read_bytes() == TEMPLATE_JSON


def test_initialized_template_reads_the_copies(run_cli, tmp_path):
    assert run_cli("form", "--init", SAMPLE_DIRECTORY / "blank.png", "--out", tmp_path / "new.json")[0] == 0
    assert (tmp_path / "new-fields.jpg").exists()
    _, output = run_cli("form", "--template", tmp_path / "new.json", COPIES[1])
    assert parse_csv(output)[1][5:] == ["TRUE", "19", "7", "36", "62"]


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_proposal_finds_and_names_the_fields(text_reader, seed):
    form = generate_form(seed)
    proposed = {field.name: field for field in text_reader.propose_template(render_blank_form(form)).fields}
    assert proposed.keys() == {field.label.lower() for field in form.fields}
    for field in form.fields:
        found, (x, y, width, height) = proposed[field.label.lower()], field.box
        assert (found.cells, found.type == "checkbox") == (field.cells, field.type == "checkbox")
        assert (found.box.x, found.box.width, found.box.y + found.box.height) == pytest.approx(
            (x, width, y + height), abs=9
        )


def test_evaluate_command_scores_fields_and_foreign_pages(run_cli, tmp_path):
    directory = shutil.copytree(SAMPLE_DIRECTORY, tmp_path / "labeled")
    shutil.copy(OTHER_PAGE, directory)
    labels = {
        "copies/copy-2.jpg": {"q1": 19, "q2": "8", "resit": True, "name": "Daniel Kim", "date": "?"},
        "sheet.jpg": None,
    }
    (directory / "truth.json").write_text(json.dumps(labels))
    status, output = run_cli("evaluate", "forms", directory, "--out", tmp_path / "report")
    assert (status, output.count(b"2 of 4"), output.count(b"1 of 4"), output.count(b"1 of 1")) == (0, 1, 2, 1)


def test_route_takes_the_template_as_text_as_a_file_or_by_name(http_client):
    as_file = http_client.post(
        "/predict/form", files={"template": ("t.json", TEMPLATE_JSON), "file": COPIES[0].read_bytes()}
    )
    for response in (
        post_forms(http_client, COPIES[0]),
        as_file,
        post_forms(http_client, COPIES[0], query="?template=template", template=None),
    ):
        (form,) = response.json()["forms"]
        assert (form["fields"]["total"]["value"], form["checks"][0]["passed"], form["picture"]) == (
            104,
            True,
            None,
        )


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"template": None}, "missing_field"),
        ({"query": "?template=template"}, "invalid_parameter"),
        ({"query": "?template=../form/template", "template": None}, "template_not_found"),
        (
            {
                "template": json.dumps(
                    json.loads(TEMPLATE_JSON) | {"image": str(SAMPLE_DIRECTORY / "blank.png")}
                )
            },
            "bad_template",
        ),
        ({"template": str(TEMPLATE_PATH)}, "bad_template"),
        ({"query": "?page=2"}, "no_such_page"),
        ({"query": "?page=0"}, "invalid_parameter"),
    ],
)
def test_route_rejects_invalid_requests(http_client, options, code):
    assert parse_problem(post_forms(http_client, COPIES[0], **options))[1] == code


def test_route_limits_the_pages_of_a_request(http_client):
    assert parse_problem(post_forms(http_client, *COPIES, OTHER_PAGE)) == (413, "too_many_pages")


def test_corrections_are_checked_again_and_exported(http_client):
    batch = post_forms(http_client, COPIES[2], query="?pictures=true").json()
    fields = batch["forms"][0]["fields"]
    assert [name for name, field in fields.items() if field["picture"]] == ["name", "q1", "q2", "q3", "total"]

    def export_row(name, **changes):
        fields[name] |= changes
        return parse_csv(http_client.post("/forms", json=batch).content)[1]

    assert export_row("name", text="Elena Rossi", reason=None)[2] == "Elena Rossi"
    assert export_row("q1", confirmed=True)[6:] == ["30", "?24", "?33", "?78", "FALSE"]
    assert export_row("total", text="87")[6:] == ["30", "24", "33", "87", "TRUE"]
    assert export_row("q2", text="=1+1")[7:] == ["?=1+1", "33", "87", ""]
    assert export_row("q2", text="9" * 5000)[10] == ""
    assert export_row("name", text="Late Entrant")[2] == "?Late Entrant"
    assert export_row("name", confirmed=True)[2] == "Late Entrant"
    assert (
        parse_problem(
            http_client.post("/forms", json=batch | {"forms": [batch["forms"][0] | {"page": 10**30}]})
        )[1]
        == "bad_json"
    )
    del fields["q3"]
    assert parse_problem(http_client.post("/forms", json=batch))[1] == "bad_json"


def test_proposed_template_is_accepted_by_the_route(http_client):
    template = http_client.post("/forms/template", files={"file": COPIES[1].read_bytes()}).content
    (form,) = post_forms(http_client, COPIES[0], template=template).json()["forms"]
    assert {4172, 28, 35, 41, 104} <= {field["value"] for field in form["fields"].values()}
