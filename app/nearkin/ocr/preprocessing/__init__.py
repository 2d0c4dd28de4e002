"""Polarity, background subtraction and connected components."""
