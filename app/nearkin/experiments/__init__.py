"""Reproductions of published results. They need the `experiments` extra."""
