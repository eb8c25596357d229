# Real data and three seeds, without a GPU. docs/tuning.md says how these values were chosen.
notice: Small networks and small images. The order of methods may change with scale.
seeds: [0, 1, 2]
image_size: 160x96
diagnosis: {images: 500}

translator:
  steps: 1800
  batch_size: 2
  crop: 48x96
  aids:
    identity_steps: 60
    parser_steps: 400
    learning_rate: 0.003
    discriminator_rate_factor: 0.5
    adversarial_factor: 15.0
    average_decay: 0.99
    clip_norm: 1.0
    adam_betas: [0.5, 0.99]
    style_spread: 0.025
    input_skip: true
    skip_blur: true
    light_ends: true
    pixel_shuffle: true
    zero_padding: true
    scaled_init: true
    plain_discriminators: true
methods:
  cyclegan:
    identity_weight: 0
    width: 8
    discriminator_width: 20
    blocks: 2
    discriminator_depth: 2
  unit:
    reconstruction_weight: 5
    kl_weight: 0.01
    width: 8
    discriminator_width: 20
    blocks: 1
    discriminator_depth: 3
    discriminator_scales: 1
  auggan:
    segmentation_weight: 10
    width: 8
    discriminator_width: 20
    blocks: 2
    discriminator_depth: 2
  cycada:
    semantic_weight: 10
    width: 8
    discriminator_width: 20
    blocks: 2
    discriminator_depth: 2
    judge_width: 8
    judge_steps: 1500
    judge_batch_size: 4
  augcgan:
    cycle_weight: 1.5
    width: 8
    discriminator_width: 20
    blocks: 2
    code_batch_norm: false
  munit:
    reconstruction_weight: 3
    width: 8
    discriminator_width: 20
    blocks: 1
    content_weight: 0.05
    discriminator_depth: 3
    discriminator_scales: 1
  multimodal-auggan:
    segmentation_weight: 15
    width: 8
    discriminator_width: 20
    blocks: 1
    parser_width: 8
    discriminator_depth: 2
  label-cyclegan:
    gan_weight: 0.2
    label_weight: 0.3
    width: 8
    discriminator_width: 20
    blocks: 2
    discriminator_depth: 2
    judge_width: 8
    judge_steps: 400
    judge_batch_size: 4
  cut:
    gan_weight: 0.2
    width: 8
    discriminator_width: 20
    blocks: 2
    discriminator_depth: 2
    patches: 128
  simgan:
    width: 16
    discriminator_width: 24
    blocks: 2
    pool_size: 50
    regularisation_weight: 75
    refiner_steps: 0
    discriminator_steps: 20

protocols:
  yolo: {warm_steps: 3000, warm_learning_rate: 0.003, steps: 500, learning_rate: 0.0015, batch_size: 8, jitter: 0.1, sampled_share: 0.3}
  faster-rcnn: {warm_steps: 4000, warm_learning_rate: 0.0015, steps: 800, learning_rate: 0.001, batch_size: 8, jitter: 0.1, sampled_share: 0.3}
  fcn: {warm_steps: 3000, warm_learning_rate: 0.01, steps: 800, learning_rate: 0.005, batch_size: 8, jitter: 0.2, sampled_share: 0.3}
  classifier: {warm_steps: 3000, warm_learning_rate: 0.005, steps: 1000, learning_rate: 0.003, batch_size: 32, jitter: 0.1, sampled_share: 0.3}
  diversity: {pairs: 3}
