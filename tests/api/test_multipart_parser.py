"""The buffered multipart parser, with the `multipart` package's streaming parser as the reference."""

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multipart import MultipartError, MultipartSegment, PushMultipartParser

from nearkin.api.transport.multipart_parser import MalformedMultipart, iter_parts

BOUNDARY = "a1b2c3"
CONTENT_TYPE = f"multipart/form-data; boundary={BOUNDARY}"
DISPOSITION = b'Content-Disposition: form-data; name="file"; filename="a.png"'

contents = st.lists(st.sampled_from([b"\r", b"\n", b"\r\n", b"--", b"a1b2", b"\xff", b"text"])).map(b"".join)
parts = st.lists(
    st.tuples(st.text(min_size=1), st.tuples(st.none() | st.text(), contents)), min_size=1, max_size=4
)


def parse_with_reference(body):
    parsed = []
    with PushMultipartParser(BOUNDARY, header_charset="latin-1") as parser:
        for event in parser.parse(body):
            if isinstance(event, MultipartSegment):
                parsed.append([event.name, event.filename, b""])
            elif event:
                parsed[-1][2] += event
    return [tuple(part) for part in parsed]


def encode_parts(files):
    return httpx.Request("POST", "http://app", files=files, headers={"Content-Type": CONTENT_TYPE}).read()


@settings(max_examples=200)
@given(parts)
def test_client_encoded_body_matches_reference(files):
    body = encode_parts(files)
    parsed = list(iter_parts(body, CONTENT_TYPE))
    assert parsed == parse_with_reference(body)
    assert [content for _, _, content in parsed] == [content for _, (_, content) in files]


@pytest.mark.parametrize(
    ("preamble", "headers", "epilogue"),
    [
        (b"This is a preamble.\r\n", DISPOSITION, b""),
        (b"\r\n", DISPOSITION, b"\r\nThis is an epilogue."),
        (b"", b"Content-Type: image/png\r\n" + DISPOSITION.lower(), b""),
        (b"", DISPOSITION.replace(b"; filename", b";\r\n filename"), b""),
        (b"", b"Content-Disposition: form-data; name=file; filename=a.png; filename*=utf-8''a.png", b""),
        (b"", b'Content-Disposition:form-data; filename="a.png"; name="file"\r\nContent-Length: 6', b""),
    ],
    ids=["preamble", "epilogue", "lowercase", "folded", "unquoted", "reordered"],
)
def test_header_variants_match_reference(preamble, headers, epilogue):
    body = preamble + b"--a1b2c3\r\n" + headers + b"\r\n\r\npixels\r\n--a1b2c3--" + epilogue
    for content_type in (CONTENT_TYPE, f'multipart/form-data; charset=utf-8; Boundary="{BOUNDARY}"'):
        assert (
            list(iter_parts(body, content_type))
            == parse_with_reference(body)
            == [("file", "a.png", b"pixels")]
        )


def test_every_truncation_is_rejected():
    body = encode_parts([("file", ("a.png", b"first")), ("name", (None, b"second"))]).rstrip()
    for length in range(len(body)):
        with pytest.raises(MalformedMultipart):
            list(iter_parts(body[:length], CONTENT_TYPE))


@pytest.mark.parametrize(
    "body",
    [
        b"--other\r\n" + DISPOSITION + b"\r\n\r\npixels\r\n--other--",
        b"--a1b2c3\n" + DISPOSITION + b"\n\npixels\n--a1b2c3--",
        b"--a1b2c3x\r\n" + DISPOSITION + b"\r\n\r\npixels\r\n--a1b2c3--",
        b"--a1b2c3\r\nContent-Type: image/png\r\n\r\npixels\r\n--a1b2c3--",
        b"--a1b2c3\r\nContent-Disposition: attachment\r\n\r\npixels\r\n--a1b2c3--",
        b"--a1b2c3\r\n" + DISPOSITION + b"\r\n--a1b2c3\r\n" + DISPOSITION + b"\r\n\r\npixels\r\n--a1b2c3--",
        b"--a1b2c3\r\n" + DISPOSITION + b"\r\nX: " + b"x" * 40_000 + b"\r\n\r\npixels\r\n--a1b2c3--",
    ],
    ids=[
        "wrong boundary",
        "LF",
        "longer boundary",
        "no disposition",
        "attachment",
        "unclosed headers",
        "long header",
    ],
)
def test_malformed_body_is_rejected_like_reference(body):
    with pytest.raises(MultipartError):
        parse_with_reference(body)
    with pytest.raises(MalformedMultipart):
        list(iter_parts(body, CONTENT_TYPE))


def test_two_parts_merged_by_missing_delimiter_are_rejected():
    body = b"--a1b2c3\r\n" + DISPOSITION + b"\r\n" + DISPOSITION + b"\r\n\r\npixels\r\n--a1b2c3--"
    with pytest.raises(MalformedMultipart):
        list(iter_parts(body, CONTENT_TYPE))
