"""What the formats share."""

from reports.table import Heading, Table


def one_line(text: str) -> str:
    printable = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    return " ".join(printable.split())


def full_caption(table: Table) -> str:
    """Published figures keep their credit wherever they are pasted."""
    credit = f"Published figures: {table.published_in}. " if table.published_in else ""
    return credit + table.caption


def full_title(heading: Heading) -> str:
    return f"{heading.span}: {heading.title}" if heading.span else heading.title
