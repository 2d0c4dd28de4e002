"""Localization and recognition of a single digit in an image."""
