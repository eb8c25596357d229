paper: '"Image-to-image Transformation with Auxiliary Condition" (Label-CycleGAN)'
tables:
  digits:
    kind: classification
    caption: &lost >-
      The text of the paper that this project was built from has lost its tables and figures, so
      none is shown.
  heads:
    kind: classification
    caption: *lost
