"""In-memory parsing of multipart, JSON, URL-encoded and raw request bodies."""

import base64
import codecs
import re
from urllib.parse import parse_qsl

import orjson

from nearkin.api.parameters import MAX_QUOTED_NAME_LENGTH
from nearkin.api.transport.form import BodySpec, Form
from nearkin.api.transport.multipart_parser import MalformedMultipart, iter_parts
from nearkin.errors import BadInput, TooLarge
from nearkin.imaging.decoder import EncodedFile

MAX_FIELD_COUNT = 16
MAX_FIELD_BYTES = 16_384
MAX_FILENAME_LENGTH = 200
MAX_ATTACHMENT_JSON_VALUES = 100_000  # bounds the memory of an attachment that is nested in a JSON body
FILE_FIELD_PATTERN = re.compile(r"(file|image)(s|\d+)?(\[\])?")
JSON_OBJECT_PATTERN = re.compile(rb'(\xef\xbb\xbf)?\s{0,64}\{\s{0,64}["}]')
URL_ENCODED_PATTERN = re.compile(rb"\w{1,32}=")
URL_SAFE_TO_STANDARD_BASE64 = bytes.maketrans(b"-_", b"+/")


def parse_form(body: bytes, content_type: str, spec: BodySpec, max_files: int) -> Form:
    """Parse `body` by its content, since clients mislabel it (curl declares any body URL-encoded)."""
    form = Form()
    if spec.json_model:
        form.files.append(EncodedFile("The body", body.removeprefix(codecs.BOM_UTF8)))
    elif content_type[:10].lower() == "multipart/" and b"content-disposition" in body[:1024].lower():
        _parse_multipart(form, body, content_type, spec, max_files)
    elif JSON_OBJECT_PATTERN.match(body):
        _parse_json(form, body.removeprefix(codecs.BOM_UTF8), spec, max_files)
    elif len(body) <= MAX_FIELD_BYTES and URL_ENCODED_PATTERN.match(body):
        _parse_url_encoded(form, body, spec)
    elif body and (spec.images or not _is_empty_form(body)):
        form.files.append(EncodedFile("The upload", body))
    _check_file_count(len(form.files), max_files)
    return form


def _is_empty_form(body: bytes) -> bool:
    """Return whether `body` is a multipart form without parts, or JSON null."""
    return body.lstrip().startswith((b"--", b"null"))


def _parse_multipart(form: Form, body: bytes, content_type: str, spec: BodySpec, max_files: int) -> None:
    try:
        for part_count, (name, filename, content) in enumerate(iter_parts(body, content_type), 1):
            _check_file_count(part_count - MAX_FIELD_COUNT, max_files)
            _add_part(form, spec, name, filename, content)
    except (MalformedMultipart, UnicodeError) as error:
        raise BadInput(
            "bad_multipart",
            "The multipart body is truncated or malformed, or a text field is not UTF-8. "
            "Let the HTTP client set Content-Type and its boundary.",
        ) from error


def _add_part(form: Form, spec: BodySpec, name: str, filename: str | None, content: bytes) -> None:
    """Add one multipart part to `form` as an attachment, an image or a text field."""
    if name in spec.attachments:
        _add_attachment(form, name, content)
    elif filename:
        # A filename only labels its file in messages, so a wrong encoding is not an error.
        filename = filename[:MAX_FILENAME_LENGTH].encode("latin-1").decode(errors="replace")
        form.files.append(EncodedFile(f"File {len(form.files) + 1} ({filename})", content))
    elif filename is not None or FILE_FIELD_PATTERN.fullmatch(name):
        if content:  # a browser sends an empty part for a file input with no selection
            form.files.append(EncodedFile(f"File {len(form.files) + 1}", content))
    elif len(content) <= MAX_FIELD_BYTES:
        _add_field(form, name, content.decode())
    else:
        name = name[:MAX_QUOTED_NAME_LENGTH]
        raise TooLarge("field_too_long", f"The field `{name}` exceeds {MAX_FIELD_BYTES:,} bytes.", field=name)


def _parse_json(form: Form, body: bytes, spec: BodySpec, max_files: int) -> None:
    # Parsed values take many times their size in the body, so bound their number first. A data URL has a comma.
    max_other_values = MAX_FIELD_COUNT + (MAX_ATTACHMENT_JSON_VALUES if spec.attachments else 0)
    _check_file_count(body.count(b",") // 2 - max_other_values, max_files)
    try:
        members = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise BadInput("bad_json", f"The JSON is truncated or malformed at character {error.pos}.") from error
    for name, value in members.items():
        if FILE_FIELD_PATTERN.fullmatch(name):
            for encoded_image in value if isinstance(value, list) else [value]:
                form.files.append(EncodedFile(f"Image {len(form.files) + 1}", _decode_base64(encoded_image)))
        elif isinstance(value, list | dict) and name not in spec.attachments:
            name = name[:MAX_QUOTED_NAME_LENGTH]
            raise BadInput(
                "bad_json", f"The field `{name}` must be a string, a number or a boolean.", field=name
            )
        elif value is not None:
            _add_text(form, spec, name, value if isinstance(value, str) else _serialize_json(value))


def _serialize_json(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError as error:  # orjson parses deeper nesting than it serializes
        raise BadInput("bad_json", "The JSON is nested too deeply.") from error


def _parse_url_encoded(form: Form, body: bytes, spec: BodySpec) -> None:
    try:
        for name, value in parse_qsl(body.decode(), keep_blank_values=True, errors="strict"):
            _add_text(form, spec, name, value)
    except UnicodeDecodeError as error:
        raise BadInput("bad_form", "The form is not valid UTF-8.") from error


def _add_text(form: Form, spec: BodySpec, name: str, value: str) -> None:
    if name in spec.attachments:
        _add_attachment(form, name, value.encode())
    else:
        _add_field(form, name, value)


def _add_field(form: Form, name: str, value: str) -> None:
    if form.fields.setdefault(name, value) != value:
        raise _build_duplicate_error(name)


def _add_attachment(form: Form, name: str, content: bytes) -> None:
    if content and form.attachments.setdefault(name, EncodedFile(f"The {name}", content)).data != content:
        raise _build_duplicate_error(name)


def _build_duplicate_error(name: str) -> BadInput:
    name = name[:MAX_QUOTED_NAME_LENGTH]
    return BadInput("bad_form", f"The field `{name}` is given twice, with different values.", field=name)


def _decode_base64(value: object) -> bytes:
    """Decode standard or URL-safe base64, padded or not, or a base64 data URL."""
    error = BadInput(
        "bad_base64", "`image` must be base64 or a base64 data URL. URLs and paths are not fetched."
    )
    if not isinstance(value, str):
        raise error
    text = value.partition(",")[2] if value.startswith("data:") else value
    unpadded = text.encode().translate(URL_SAFE_TO_STANDARD_BASE64, b" \t\r\n=")
    try:
        return base64.b64decode(unpadded + b"=" * (-len(unpadded) % 4), validate=True)
    except ValueError:
        raise error from None


def _check_file_count(file_count: int, max_files: int) -> None:
    if file_count > max_files:
        raise TooLarge(
            "too_many_files",
            f"The request has more than {max_files} files (NEARKIN_MAX_FILES). Split it into several requests.",
            limit=max_files,
        )
