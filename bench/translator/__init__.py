"""Trains any translation method, and translates sets of images with it."""
