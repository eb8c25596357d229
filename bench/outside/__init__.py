"""Folders of translations that were made elsewhere, as rows of a table."""
