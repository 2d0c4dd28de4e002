"""Backups: a ZIP file with `index.json` and one PNG for each enrolled face."""
