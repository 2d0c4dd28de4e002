"""Face detection (YuNet) and embedding (SFace) for ordinary photos."""
