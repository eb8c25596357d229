"""Turns stored stages into result records."""
