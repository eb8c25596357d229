description: Two head poses are rare among the real images, and translated ones make up for them.
layout: columns
published: [label-cyclegan/heads]
datasets: [heads, pointing04, towncentre]
protocols: [classifier]
methods:
  - {method: real-target, variant: imbalanced, title: Real images, anchor: floor}
  - {method: real-target, variant: balanced sampling, title: Real images, set: {batches: {balanced: true}}}
  - {method: source-only, variant: mixed in, title: Untranslated source}
  - simgan
  - cyclegan
  - label-cyclegan
  - {method: label-cyclegan, variant: classifier loss only, settings: {label_input: false}}
  - {method: label-cyclegan, variant: label map only, settings: {label_weight: 0}}
  - {method: real-target, variant: full, title: Real images, anchor: ceiling, columns: [], set: {minor_cut: 0}}

axis:
  title: Minor classes cut by
  columns:
    - {name: 90%, set: {minor_cut: 90}}

settings:
  image_size: 32x32
  batches: {translated: 1, target: 1}
  translator: {crop: null}
  # A start on source images would leave no row with real images alone.
  protocols: {classifier: {warm_steps: 0}}

profiles:
  smoke:
    settings: {max_images: {train: 60, scored: 60}}
  quick:
    settings:
      max_images: {train: all, scored: all}
      translator: {steps: 500, batch_size: 4}
      methods:  # an image has one label here, not one a pixel, so judges need more images
        cycada: {judge_steps: 200, judge_batch_size: 24}
        label-cyclegan: {judge_steps: 200, judge_batch_size: 24}
      protocols: {classifier: {steps: 600, batch_size: 64}}
  standard:
    settings:
      translator: {steps: 1500, batch_size: 8}
      methods:
        cycada: {judge_steps: 200, judge_batch_size: 24}
        # CycleGAN's weights, so that the two differ only by the labels.
        label-cyclegan:
          {judge_steps: 200, judge_batch_size: 24, gan_weight: 1, identity_weight: 0, label_weight: 1}
      protocols: {classifier: {steps: 1000, batch_size: 64}}
  gpu:
    settings: {translator: {steps: 20000, batch_size: 64}}
