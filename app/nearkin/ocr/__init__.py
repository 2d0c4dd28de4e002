"""Recognition of a cropped image region."""
