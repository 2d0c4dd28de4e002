import base64
import json

import httpx
import pytest

from nearkin.api.transport.form import BodySpec
from nearkin.api.transport.form_parser import parse_form
from nearkin.errors import BadInput, TooLarge

SPEC = BodySpec("many", attachments={"template": {"type": "string"}})
TEMPLATE = {"image": "A" * 3_000_000, "fields": list(range(2000))}
TEMPLATE_JSON = json.dumps(TEMPLATE)
IMAGE_BASE64 = base64.b64encode(b"pixels").decode()


def parse_request(spec=SPEC, **request_options):
    request = httpx.Request("POST", "http://app", **request_options)
    return parse_form(request.read(), request.headers["content-type"], spec, max_files=1)


@pytest.mark.parametrize(
    "request_options",
    [
        {"data": {"template": TEMPLATE_JSON}, "files": {"file": b"pixels"}},
        {"files": {"file": b"pixels", "template": ("form.json", TEMPLATE_JSON.encode())}},
        {"json": {"template": TEMPLATE_JSON, "image": IMAGE_BASE64}},
        {"json": {"template": TEMPLATE, "image": IMAGE_BASE64}},
    ],
    ids=["text part", "file part", "JSON string", "JSON object"],
)
def test_large_attachment_is_separated_from_images(request_options):
    form = parse_request(**request_options)
    assert json.loads(form.attachments["template"].data) == TEMPLATE
    assert ([file.data for file in form.files], form.fields) == ([b"pixels"], {})


def test_conflicting_attachments_are_rejected():
    with pytest.raises(BadInput) as caught:
        parse_request(files=[("template", b"first"), ("template", b"second")])
    assert (caught.value.code, caught.value.fields["field"]) == ("bad_form", "template")


def test_large_text_part_is_rejected_unless_declared_as_attachment():
    with pytest.raises(TooLarge) as caught:
        parse_request(BodySpec("many"), data={"template": TEMPLATE_JSON}, files={"file": b"pixels"})
    assert caught.value.code == "field_too_long"
