"""Accuracy measurement on labeled data."""
