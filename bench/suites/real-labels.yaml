description: What each method is worth in real labelled night images.
layout: curve
published: [multimodal-auggan/8]
datasets: [streets, bdd100k]
protocols: [yolo, faster-rcnn]
methods: [source-only, histogram-match, augcgan, munit, multimodal-auggan, real-target]
settings: {diagnosis: {enabled: false}}  # day2night diagnoses the same translators

axis:
  title: Real labelled images
  only: [real-target]
  columns:  # those beyond the data are left out
    - {name: 5, set: {target_labels: 5}}
    - {name: 10, set: {target_labels: 10}}
    - {name: 25, set: {target_labels: 25}}
    - {name: 50, set: {target_labels: 50}}
    - {name: 100, set: {target_labels: 100}}
    - {name: 250, set: {target_labels: 250}}
    - {name: 500, set: {target_labels: 500}}
    - {name: all, set: {target_labels: all}}

profiles:
  paper:
    protocols: [yolo]
    settings: {seeds: [0, 1, 2, 3, 4]}
    axis:
      columns:
        - {name: 500, set: {target_labels: 500}}
        - {name: 1000, set: {target_labels: 1000}}
        - {name: 1500, set: {target_labels: 1500}}
        - {name: 2000, set: {target_labels: 2000}}
        - {name: all, set: {target_labels: all}}
