"""Training of the CTC line network."""
