"""Rows and columns from the alignment of writing. Boxes are arrays (n, 4) of left, top, right and bottom."""
