"""What the commands do and print."""

from rich.console import Console


def plain_console() -> Console:
    """Names, paths and error messages are shown as they are, never read as markup."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
