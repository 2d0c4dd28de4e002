"""The service, for `uvicorn app.main:app` in a checkout. Installed, it is `nearkin.api.app:app`."""

from nearkin.api.app import app

__all__ = ["app"]
