"""The k-NN classifier of 28 x 28 digit tiles."""
