"""The library validates each face parameter before it reads an image or stores anything."""

import pytest

from nearkin import BadInput
from tests.support.faces import ADA, capture_error


@pytest.mark.parametrize(
    ("method", "args", "parameter", "value"),
    [
        ("identify", [ADA], "k", 0),
        ("identify", [ADA], "k", 101),
        ("identify", [ADA], "k", 1.5),
        ("identify_all", [b""], "k", 0),
        ("identify_each", [[ADA]], "k", 0),
        ("detect", [ADA], "features", "Classic"),
        ("verify", [ADA, ADA], "features", "Classic"),
        ("create_gallery", ["staff"], "features", "Classic"),
        ("enroll", ["Ada", ADA], "create", "Classic"),
        ("enroll", ["Ada", ADA], "pick", "Main"),
        ("enroll", ["Ada", ADA], "face", 0),
        ("enroll", ["Ada", ADA], "face", "1"),
        ("enroll_album", ["Ada", [ADA]], "pick", "largest"),
    ],
)
def test_invalid_parameter_is_rejected(open_client, method, args, parameter, value):
    client = open_client()
    error = capture_error(BadInput, getattr(client, method), *args, **{parameter: value})
    assert (error.code, error.fields["parameter"]) == ("invalid_parameter", parameter)
    assert [gallery.name for gallery in client.galleries()] == ["demo"]
