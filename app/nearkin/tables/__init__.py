"""Table geometry: grids and cell crops. It does not depend on a recognizer."""
