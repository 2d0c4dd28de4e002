"""Assertions on nearkin's errors."""

import pytest

from nearkin.errors import NearkinError


def raises_code(code):
    """Like `pytest.raises`, for a NearkinError with this stable code."""
    return pytest.raises(NearkinError, check=lambda error: error.code == code)
