"""Parsing of template files."""

import base64
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import orjson
from pydantic import TypeAdapter, ValidationError

from nearkin.errors import BadInput, NotFound, TooLarge, suggest_name
from nearkin.forms.layout import (
    MAX_NAME_LENGTH,
    FieldBox,
    FormLayout,
    SumCheck,
    TemplateField,
    create_template_error,
    validate_layout,
)
from nearkin.imaging.decoder import EncodedFile

VERSION = 1
MAX_TEMPLATE_BYTES = 32 * 2**20
MAX_JSON_VALUE_COUNT = 100_000  # bounds the memory of parsing, which is many times the size of the text
TOP_LEVEL_KEYS = ("version", "image", "fields", "checks")
NESTED_KEYS = [key.name for schema in (TemplateField, FieldBox, SumCheck) for key in fields(schema)]
LAYOUT_ADAPTER = TypeAdapter(FormLayout)


@dataclass(frozen=True, slots=True)
class Template:
    """A validated `layout` and the encoded reference `image` that its boxes refer to."""

    layout: FormLayout
    image: EncodedFile


type TemplateInput = str | os.PathLike[str] | bytes | Mapping[str, object] | Template


def load_template(template: TemplateInput) -> Template:
    """Load a template from a file path, from JSON bytes or from a mapping.

    `image` may be a path in a file (relative to it) and in a mapping (relative to the working directory). In bytes
    it must be a data URL, so bytes from a network client never cause a file to be opened.
    """
    if isinstance(template, Template):
        return template
    if isinstance(template, Mapping):
        return _parse_template(template, Path())
    if isinstance(template, bytes):
        return _parse_template(_parse_json(template), None)
    path = Path(template)
    try:
        content = path.read_bytes()
    except OSError as error:
        detail = f"The template {str(path)[:200]} cannot be read: {error.strerror}."
        raise BadInput("unreadable_file", detail) from error
    return _parse_template(_parse_json(content), path.parent)


def find_template_file(directory: Path | None, name: str) -> Path:
    """Return the path of `name`.json in `directory`. `name` is compared with the listing, never joined to a path."""
    paths = {path.stem: path for path in directory.glob("*.json")} if directory else {}
    if name not in paths:
        cause = (
            "is not in NEARKIN_TEMPLATES_DIR"
            if directory
            else "needs NEARKIN_TEMPLATES_DIR, which is not set"
        )
        raise NotFound("template_not_found", f"The template {name[:MAX_NAME_LENGTH]!r} {cause}.")
    return paths[name]


def _parse_json(content: bytes) -> Mapping[str, object]:
    if len(content) > MAX_TEMPLATE_BYTES or content.count(b",") > MAX_JSON_VALUE_COUNT:
        limits = f"{MAX_TEMPLATE_BYTES:,} bytes and {MAX_JSON_VALUE_COUNT:,} JSON values"
        raise TooLarge("template_too_large", f"The template exceeds the limits of {limits}.")
    try:
        # Windows editors save JSON with a byte order mark, or as UTF-16.
        document = orjson.loads(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        raise BadInput("bad_template", "Invalid template: it is not JSON text in UTF-8.") from error
    except orjson.JSONDecodeError as error:
        detail = (
            f"Invalid template: malformed JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        )
        raise BadInput("bad_template", detail) from error
    if not isinstance(document, dict):
        raise BadInput("bad_template", "Invalid template: expected a JSON object with 'image' and 'fields'.")
    return document


def _parse_template(document: Mapping[str, object], base_directory: Path | None) -> Template:
    for key in document:
        if key not in TOP_LEVEL_KEYS:
            problem = f"unknown key; expected one of {', '.join(TOP_LEVEL_KEYS)}"
            raise create_template_error(problem, key[:MAX_NAME_LENGTH])
    if document.get("version", VERSION) != VERSION:
        raise create_template_error(f"expected {VERSION}", "version")
    raw_fields = document.get("fields")
    try:
        layout = LAYOUT_ADAPTER.validate_python(
            {"fields": raw_fields, "checks": document.get("checks") or []}
        )
    except ValidationError as error:
        raise _translate_validation_error(error, raw_fields) from None
    validate_layout(layout)
    return Template(layout, _load_image(document.get("image"), base_directory))


def _translate_validation_error(error: ValidationError, raw_fields: object) -> BadInput:
    """Name the field and the key of one error. An unknown key comes first, since it explains a missing one."""
    first = min(error.errors(), key=lambda entry: entry["type"] != "unexpected_keyword_argument")
    location, problem, field_name = first["loc"], first["msg"][0].lower() + first["msg"][1:], None
    if first["type"] == "unexpected_keyword_argument":
        suggestion = suggest_name(str(location[-1]), NESTED_KEYS)
        problem = "unknown key" + (f" (closest: '{suggestion}')" if suggestion else "")
    elif first["type"] == "missing":
        problem = "this key is required"
    elif first["type"] == "string_pattern_mismatch":
        problem = "it must not be empty"
    elif first["type"] == "dataclass_type":
        problem = "expected a JSON object"
    if location[0] == "fields" and len(location) > 2 and isinstance(raw_fields, list):
        name = raw_fields[int(location[1])].get("name")
        field_name = name[:MAX_NAME_LENGTH] if isinstance(name, str) and name else f"fields[{location[1]}]"
        location = location[2:]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return create_template_error(problem, key[1 : MAX_NAME_LENGTH + 1], field_name)


def _load_image(image: object, base_directory: Path | None) -> EncodedFile:
    if not isinstance(image, str) or not image:
        raise create_template_error("expected the reference image, as a path or a data URL", "image")
    if image.startswith("data:"):
        try:
            return EncodedFile("The reference image", base64.b64decode(image.partition(",")[2]))
        except ValueError:
            raise create_template_error("the data URL is not valid base64", "image") from None
    if base_directory is None:
        raise create_template_error(
            "expected a data URL, since only a template file may name a path", "image"
        )
    try:
        return EncodedFile("The reference image", (base_directory / image).read_bytes())
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise create_template_error(f"{image[:200]!r} cannot be read: {cause}", "image") from error
