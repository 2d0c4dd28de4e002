"""Synthetic training data: glyphs, text lines and image degradation."""
