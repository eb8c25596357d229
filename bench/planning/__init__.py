"""Lays an experiment out as stages under keys, and estimates what they will cost."""
