"""Persistent storage of galleries and digit examples."""

from nearkin.store.store import Store

__all__ = ["Store"]
