"""Schema migrations: one step per format version, all in one transaction."""
