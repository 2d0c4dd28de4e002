"""Decoding of files, arrays and PDF pages to upright 8-bit pixels."""
