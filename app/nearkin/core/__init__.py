"""Array algorithms shared by digit and face recognition."""
