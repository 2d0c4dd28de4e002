"""Face detection and open-set face identification."""
