"""Argument definitions, one module per group of subcommands. They import nothing heavy, so `--help` is fast."""
