description: Train on day images translated to night, and test on real night images.
datasets: [streets, bdd100k, camvid]  # those that are not built in join when --data gives them
protocols: [yolo, faster-rcnn, fcn, classifier]
methods:
  - source-only
  - darken
  - histogram-match
  - fda
  - cyclegan
  - unit
  - auggan
  - cycada
  - augcgan
  - munit
  - multimodal-auggan
  - label-cyclegan
  - real-target
  # A method may be listed again with settings of its own:
  # - {method: cycada, variant: two-domain, settings: {two_domain: true}}
