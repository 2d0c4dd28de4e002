"""Recognition of words with the pretrained PP-OCRv6 recognizer, and its use as a second reader of numbers."""
