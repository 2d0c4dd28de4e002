"""Galleries of enrolled people: the search index, calibration, enrollment and auditing."""
