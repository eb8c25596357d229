# Figures are as printed; Table 7 is regrouped by detector. The paper's "Ours" is Multimodal AugGAN.
paper: Lin, Wu, Hsu and Lai, "Multimodal Structure-Consistent Image-to-Image Translation", AAAI 2020
tables:
  2:
    kind: detection
    dataset: synthia
    caption: >-
      AP (%) on SYNTHIA. Translators learn on all sequences but the first; detectors are trained on
      its translated spring images and tested on its night images.
    stubs: [Detector]
    headings: &five [CyCADA, AugGAN, AugCGAN, MUNIT, Multimodal AugGAN]
    blocks:
      - - [YOLO, 39.5, 39.0, 28.2, 33.7, 42.6]
        - [Faster R-CNN, 72.6, 72.2, 55.1, 68.5, 73.5]
    notes:
      - &detectors >-
        YOLO is the first version, Faster R-CNN is on VGG-16, and both detect one class, vehicles.
      - &cycada CyCADA is the revision with masks in both domains.
  3:
    kind: detection
    dataset: viper
    caption: >-
      AP (%) on GTA. Translators learn on the training set; detectors are trained on translated day
      images and tested on the night images of the validation set.
    stubs: [Detector]
    headings: *five
    blocks:
      - - [YOLO, 25.1, 25.3, 24.8, 22.8, 33.0]
        - [Faster R-CNN, 66.2, 67.4, 61.3, 62.0, 68.5]
    notes: [*detectors, *cycada]
  4:
    kind: detection
    caption: >-
      AP (%) on BDD100K val-night of detectors trained on translated val-day, by the data on which
      the translator learnt: S, SYNTHIA without sequence 1; G, GTA's training set; B, BDD100K's
      segmentation training set.
    stubs: [Detector, Data]
    headings: *five
    blocks:
      - - [YOLO, S, 39.5, 39.2, 37.1, 39.1, 41.0]
        - [YOLO, G, 38.2, 38.3, 37.9, 37.2, 39.2]
        - [YOLO, B, 39.0, 37.9, 32.0, 36.7, 40.4]
        - [YOLO, B+G, 39.3, 38.1, 34.1, 35.9, 41.9]
      - - [Faster R-CNN, S, 62.0, 61.7, 51.2, 60.7, 64.5]
        - [Faster R-CNN, G, 63.0, 63.3, 56.9, 56.7, 64.7]
        - [Faster R-CNN, B, 62.2, 62.1, 51.8, 58.1, 64.5]
        - [Faster R-CNN, B+G, 64.2, 64.4, 53.5, 59.9, 67.0]
    notes: [*detectors, *cycada]
  5:
    kind: segmentation
    dataset: synthia
    caption: >-
      Scores (%) of FCN-8s on SYNTHIA, trained on the translated spring images of sequence 1 and
      tested on its night images.
    stubs: [Method]
    headings: [Per-class acc., mIoU, fwIoU]
    blocks:
      - - [CycleGAN, 62.0, 53.5, 82.5]
        - [UNIT, 65.8, 55.8, 85.6]
        - [AugGAN, 67.4, 58.6, 87.8]
        - [CyCADA, 67.7, 60.1, 88.8]
        - [AugCGAN, 52.0, 39.7, 69.1]
        - [MUNIT, 67.8, 59.8, 88.6]
        - [Multimodal AugGAN, 70.1, 62.6, 90.1]
    notes: [*cycada]
  6:
    kind: diversity
    caption: >-
      Mean opinion score (74 raters, 1 to 5) and LPIPS (AlexNet) of translated BDD100K val-day
      images. Translators learn on BDD100K's segmentation training set and GTA's training set.
    stubs: [Method]
    headings: [MOS, Second figure, Third figure]
    blocks:
      - - [AugCGAN, 1.57, 0.38, 0.078]
        - [MUNIT, 1.63, 0.31, 0.108]
        - [Multimodal AugGAN, 3.31, 0.47, 0.155]
    notes:
      - >-
        The paper's text has three figures under its two headings, MOS and LPIPS, and has lost the
        sign that joined two of them. Either the second is LPIPS and the third its spread, or the
        second is the spread of MOS and the third LPIPS.
      - LPIPS on another backbone, such as VGG, is on another scale.
  7:
    kind: detection
    caption: >-
      AP (%) on BDD100K val-night of detectors trained on translated val-day, by training strategy.
      Translators learn on BDD100K's segmentation training set.
    stubs: [Detector, Strategy]
    headings: [AugCGAN, MUNIT, Multimodal AugGAN]
    blocks:
      - - [YOLO, uni, 26.9, 30.0, 37.1]
        - [YOLO, multi, 30.0, 31.0, 38.9]
        - [YOLO, uni + multi, 31.1, 31.7, 37.9]
        - [YOLO, uni then multi, 32.0, 36.7, 40.4]
      - - [Faster R-CNN, uni, 44.6, 46.2, 61.2]
        - [Faster R-CNN, multi, 41.0, 44.0, 60.0]
        - [Faster R-CNN, uni + multi, 43.0, 49.5, 62.0]
        - [Faster R-CNN, uni then multi, 51.8, 58.1, 64.5]
    notes: [*detectors]
  8:
    kind: detection
    caption: >-
      AP (%) of YOLO (the first version) on BDD100K val-night, as the mean of five trainings, on
      random real train-night images or on all 5,222 translated val-day images.
    stubs: [Training images]
    headings: [AP]
    blocks:
      - - ["Real night, 0.5k", 31.1]
        - ["Real night, 1k", 36.4]
        - ["Real night, 1.5k", 38.0]
        - ["Real night, 2k", 40.5]
      - - [AugCGAN, 32.0]
        - [MUNIT, 36.7]
        - [Multimodal AugGAN, 40.4]
    notes:
      - >-
        The paper values AugCGAN at 0.5k real images, MUNIT at 1k and Multimodal AugGAN at nearly 2k.
