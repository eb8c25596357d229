description: Translators learn on synthetic images, real ones or both, and serve one detection task.
layout: columns
published: [multimodal-auggan/4]
datasets: [streets, bdd100k]
protocols: [yolo, faster-rcnn]
methods:
  - source-only
  - histogram-match
  - {method: cycada, variant: two-domain, settings: {two_domain: true}}
  - auggan
  - augcgan
  - munit
  - multimodal-auggan
  - real-target

axis:
  title: Translator data
  without: [source-only, histogram-match, real-target]
  columns:  # one whose data is not built in joins by --data
    - {name: synthetic, set: {translator_data: [streets-sim]}}
    - {name: SYNTHIA, set: {translator_data: [synthia]}}
    - {name: GTA, set: {translator_data: [viper]}}
    - {name: real, set: {translator_data: [task]}, note: Translators learn on the scored dataset.}
    - {name: both, set: {translator_data: [task, streets-sim]}}
    - {name: real + GTA, set: {translator_data: [task, viper]}}

profiles:
  quick: {protocols: [faster-rcnn], on_request: [cycada (two-domain), auggan, munit]}
