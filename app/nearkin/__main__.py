"""`python -m nearkin` is the `nearkin` command."""

from nearkin.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
