"""Recognition of one line of digits and punctuation."""
