"""Table detection from the alignment of writing."""
