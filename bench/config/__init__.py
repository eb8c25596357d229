"""What a run is asked to do: its suite, profile and options, checked and joined."""
