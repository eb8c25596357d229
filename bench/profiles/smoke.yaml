# Every code path, in under two minutes.
notice: This is a smoke test. Its models are hardly trained, and its numbers mean nothing.
seeds: [0]
image_size: 64x32
max_images: {train: 24, scored: 24}
diagnosis: {images: 6}

translator:
  steps: 3
  batch_size: 2
  aids:
    identity_steps: 2
    parser_steps: 2
    learning_rate: 0.001
    discriminator_rate_factor: 0.5
    adversarial_factor: 3.0
    average_decay: 0.9
    clip_norm: 1.0
    adam_betas: [0.5, 0.99]
    style_spread: 0.08
    input_skip: true
    skip_blur: true
    light_ends: true
    pixel_shuffle: true
    zero_padding: true
    scaled_init: true
    plain_discriminators: true
    contrast_discriminators: true
methods:
  cyclegan:
    width: 4
    discriminator_width: 4
    blocks: 2
    discriminator_depth: 2
  unit:
    width: 4
    discriminator_width: 4
    blocks: 1
    discriminator_depth: 3
    discriminator_scales: 1
  auggan:
    width: 4
    discriminator_width: 4
    blocks: 2
    discriminator_depth: 2
  cycada:
    width: 4
    discriminator_width: 4
    blocks: 2
    discriminator_depth: 2
    judge_width: 4
    judge_steps: 2
    judge_batch_size: 2
  augcgan:
    width: 4
    discriminator_width: 4
    blocks: 2
    code_batch_norm: false
  munit:
    width: 4
    discriminator_width: 4
    blocks: 1
    content_weight: 0.05
    discriminator_depth: 3
    discriminator_scales: 1
  multimodal-auggan:
    width: 4
    discriminator_width: 4
    blocks: 1
    parser_width: 4
    discriminator_depth: 2
  label-cyclegan:
    width: 4
    discriminator_width: 4
    blocks: 2
    discriminator_depth: 2
    judge_width: 4
    judge_steps: 2
    judge_batch_size: 2
  cut:
    width: 4
    discriminator_width: 4
    blocks: 2
    discriminator_depth: 2
    patches: 16
  simgan:
    width: 4
    discriminator_width: 4
    blocks: 1
    refiner_steps: 2
    discriminator_steps: 2

protocols:
  yolo: {warm_steps: 2, steps: 2, batch_size: 2, sampled_share: 0.5, min_box: 2}
  faster-rcnn:
    {warm_steps: 2, steps: 2, batch_size: 2, sampled_share: 0.5, min_box: 2, width: 4, anchor_sizes: [4, 8, 16], proposals: 8}
  fcn: {warm_steps: 2, steps: 2, batch_size: 2, sampled_share: 0.5, width: 4}
  classifier: {warm_steps: 2, steps: 2, batch_size: 8, sampled_share: 0.5, min_box: 2, width: 4, crop_size: 16}
  diversity: {images: 3, pairs: 1, crop_size: 32, study_images: 2, min_box: 2}
