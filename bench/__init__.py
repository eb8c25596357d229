"""The harness: command line, planner, stage store, workers, trainers and protocols."""
