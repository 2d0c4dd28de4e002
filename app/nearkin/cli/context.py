"""Setup for a process that runs one subcommand."""

from importlib.util import find_spec

from nearkin.errors import Unavailable
from nearkin.library.client import Nearkin
from nearkin.runtime.process import configure_process
from nearkin.settings import load_settings


def open_client() -> Nearkin:
    """Configure the process, and open the library with the settings in the environment."""
    settings = load_settings()
    configure_process(settings.threads)
    return Nearkin(settings)


def require_extra(extra: str, *module_names: str) -> None:
    """Raise Unavailable unless the modules of the optional dependency group `extra` are installed."""
    if not all(find_spec(name) for name in module_names):
        raise Unavailable(
            "extra_missing",
            f"This command needs the `{extra}` extra. In the checkout, run: pip install -e '.[{extra}]'",
        )
