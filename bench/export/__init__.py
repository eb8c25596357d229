"""Takes translators, training sets and detectors out of a run, for use elsewhere."""
