import json

from nearkin.api.problems import build_problem
from nearkin.api.responses import serialize_result
from nearkin.api.schemas import DigitBatch, wrap_failures
from nearkin.errors import BadInput


def test_error_fields_are_extension_members_in_batch_entries():
    error = BadInput("several_faces", "Two faces.", source="a.png", boxes=[{"x": 1}])
    (entry,) = json.loads(serialize_result(DigitBatch(wrap_failures([error]))))["results"]
    assert entry["error"] == {
        "type": "about:blank",
        "title": "Unprocessable Content",
        "status": 422,
        "code": "several_faces",
        "detail": "Two faces.",
        "source": "a.png",
        "boxes": [{"x": 1}],
    }


def test_error_fields_cannot_replace_standard_members():
    problem = build_problem(BadInput("bad_template", "Unknown type.", type="colour", status=200))
    assert (problem.type, problem.status) == ("about:blank", 422)


def test_unexpected_exception_message_is_not_disclosed():
    problem = build_problem(ValueError("Ada Lovelace"))
    assert (problem.status, problem.code) == (500, "internal_error")
    assert "Lovelace" not in problem.model_dump_json()
