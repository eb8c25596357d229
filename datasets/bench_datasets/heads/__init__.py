"""Heads in classes of pan, rendered and real."""
