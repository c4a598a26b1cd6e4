"""The `cleanplate` command. It loads nothing heavy until there is work to do."""

from cleanplate.cli.commands import main

__all__ = ["main"]
