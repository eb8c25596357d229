"""Digits, rendered and real. The target is always handwriting."""
