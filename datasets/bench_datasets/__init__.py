"""Sample types, splits, dataset readers and renderers."""
