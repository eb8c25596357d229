# A first table that means something, in 20 to 25 minutes a dataset on two cores.
notice: Small networks, small images and short training. The order of methods may change with scale.
seeds: [0]
image_size: 160x96
max_images: {train: 1000, scored: 500}
diagnosis: {images: 150}

translator:
  steps: 1000
  batch_size: 2
  crop: 96x96
  aids:
    identity_steps: 60
    parser_steps: 300
    learning_rate: 0.003
    discriminator_rate_factor: 0.5
    adversarial_factor: 3.0
    average_decay: 0.98
    clip_norm: 1.0
    input_skip: true
    light_ends: true
    pixel_shuffle: true
    zero_padding: true
    scaled_init: true
    plain_discriminators: true
methods:
  cyclegan:
    width: 8
    discriminator_width: 12
    blocks: 2
    discriminator_depth: 3
  unit:
    width: 8
    discriminator_width: 12
    blocks: 1
    discriminator_depth: 4
    discriminator_scales: 1
  auggan:
    width: 8
    discriminator_width: 12
    blocks: 2
    discriminator_depth: 3
  cycada:
    width: 8
    discriminator_width: 12
    blocks: 2
    discriminator_depth: 3
    judge_width: 8
    judge_steps: 300
    judge_batch_size: 4
  augcgan:
    width: 8
    discriminator_width: 12
    blocks: 2
    code_batch_norm: false
  munit:
    width: 8
    discriminator_width: 12
    blocks: 1
    content_weight: 0.05
    discriminator_depth: 4
    discriminator_scales: 1
  multimodal-auggan:
    width: 8
    discriminator_width: 12
    blocks: 1
    parser_width: 8
    discriminator_depth: 3
  label-cyclegan:
    width: 8
    discriminator_width: 12
    blocks: 2
    discriminator_depth: 3
    judge_width: 8
    judge_steps: 300
    judge_batch_size: 4
  cut:
    width: 8
    discriminator_width: 12
    blocks: 2
    discriminator_depth: 3
    patches: 128
  simgan:
    width: 16
    discriminator_width: 24
    blocks: 2
    pool_size: 50
    regularisation_weight: 15
    refiner_steps: 0
    discriminator_steps: 20

protocols:
  yolo: {warm_steps: 1200, warm_learning_rate: 0.003, steps: 180, learning_rate: 0.0015, batch_size: 8, sampled_share: 0.3}
  faster-rcnn: {warm_steps: 1200, warm_learning_rate: 0.0015, steps: 220, learning_rate: 0.001, batch_size: 8, sampled_share: 0.3}
  fcn: {warm_steps: 1000, warm_learning_rate: 0.01, steps: 220, learning_rate: 0.005, batch_size: 8, sampled_share: 0.3}
  classifier: {warm_steps: 1200, warm_learning_rate: 0.005, steps: 300, learning_rate: 0.003, batch_size: 32, sampled_share: 0.3}
  diversity: {images: 100, pairs: 1}
