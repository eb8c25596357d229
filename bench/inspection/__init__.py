"""What `bench check` shows of a dataset."""
