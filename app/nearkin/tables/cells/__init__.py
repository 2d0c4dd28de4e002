"""Cell crops: the writing of each cell, without ruling lines."""
