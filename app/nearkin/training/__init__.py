"""Offline model training. The service never imports this package."""
