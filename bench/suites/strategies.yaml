description: Four ways to spend the same steps on translations with z = 0 and with a sampled z.
layout: columns
published: [multimodal-auggan/7]
datasets: [streets, bdd100k]
protocols: [yolo, faster-rcnn]
methods: [source-only, histogram-match, augcgan, munit, multimodal-auggan, real-target]
settings: {diagnosis: {enabled: false}}  # day2night diagnoses the same translators

axis:
  title: Strategy
  without: [source-only, histogram-match, real-target]
  columns:
    - {name: uni, set: {batches: {styles: plain}}, note: Every image has z = 0.}
    - {name: multi, set: {batches: {styles: sampled}}, note: Every image has a sampled z.}
    - {name: uni + multi, set: {batches: {styles: mixed}}, note: Half of the images have a sampled z.}
    - name: uni then multi
      set: {batches: {styles: plain-then-sampled}}
      note: "z = 0 first, then a sampled z for the last steps, at a low learning rate."
