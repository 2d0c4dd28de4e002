"""The page analysis that both detectors share: polarity, scale, skew, ruling lines and glyphs."""
