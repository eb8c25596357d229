description: What to train on, at equal steps, and what each choice costs on the source images.
layout: ship
datasets: [streets]
protocols: [yolo]
methods:
  - {method: source-only, anchor: floor}
  - method: real-target
    variant: with source
    anchor: null
    set: {batches: {translated: 0, source: 1, target: 1}}
  - histogram-match
  - cyclegan
  - multimodal-auggan

variants:
  - {variant: with source, set: {batches: {source: 1, translated: 1}}}
  - {variant: with source and real target, set: {batches: {source: 1, translated: 1, target: 1}}}

settings: {score_source: true}
