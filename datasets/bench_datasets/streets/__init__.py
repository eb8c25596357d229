"""Rendered road scenes by day and by night: the dataset that needs no download."""

from bench_datasets.streets.frames import Streets

__all__ = ["Streets"]
