"""Table detection from ruling lines."""
