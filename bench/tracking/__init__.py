"""Mirrors result records to MLflow."""
