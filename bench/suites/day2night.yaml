description: Train on day images translated to night, and test on real night images.
published: [multimodal-auggan/2, multimodal-auggan/3, multimodal-auggan/5]
datasets: [streets, bdd100k, camvid, synthia, viper]  # those not built in join by --data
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
  # The CyCADA of the Multimodal AugGAN paper's tables.
  - {method: cycada, variant: two-domain, settings: {two_domain: true}}
  - augcgan
  - munit
  - multimodal-auggan
  - label-cyclegan
  - real-target

profiles:
  quick: {on_request: [cycada (two-domain)]}
