"""Runs planned stages in worker processes."""
