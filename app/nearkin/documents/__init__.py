"""The page pipeline: table detection, cell recognition and export."""
