"""Training of the k-NN digit models."""
