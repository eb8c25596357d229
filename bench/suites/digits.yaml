description: Five digits are rare among the real images, and translated ones make up for them.
layout: columns
published: [label-cyclegan/digits]
datasets: [digits, mnist, usps, svhn]
protocols: [classifier]
methods:
  - {method: real-target, variant: imbalanced, title: Real images, anchor: floor}
  - {method: real-target, variant: balanced sampling, title: Real images, set: {batches: {balanced: true}}}
  - {method: source-only, variant: mixed in, title: Untranslated source}
  - simgan
  - cyclegan
  - label-cyclegan
  - {method: label-cyclegan, variant: classifier loss only, settings: {label_input: false}, columns: [99%]}
  - {method: label-cyclegan, variant: label map only, settings: {label_weight: 0}, columns: [99%]}
  - {method: source-only, variant: "mixed in, balanced", title: Untranslated source, columns: [99.9%], set: &balanced {batches: {balanced: true}}}
  - {method: simgan, variant: balanced, columns: [99.9%], set: *balanced}
  - {method: cyclegan, variant: balanced, columns: [99.9%], set: *balanced}
  - {method: label-cyclegan, variant: balanced, columns: [99.9%], set: *balanced}
  - {method: real-target, variant: full, title: Real images, anchor: ceiling, columns: [], set: {minor_cut: 0}}

axis:
  title: Minor classes cut by
  columns:
    - {name: 50%, set: {minor_cut: 50}}
    - {name: 90%, set: {minor_cut: 90}}
    - {name: 99%, set: {minor_cut: 99}}
    - {name: 99.9%, set: {minor_cut: 99.9}}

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
      max_images: {train: 10000, scored: 5000}
      translator: {steps: 500, batch_size: 4}
      methods:  # an image has one label here, not one a pixel, so judges need more images
        cycada: {judge_steps: 200, judge_batch_size: 24}
        label-cyclegan: {judge_steps: 200, judge_batch_size: 24}
      protocols: {classifier: {steps: 600, batch_size: 32}}
  standard:
    settings:
      translator: {steps: 1500, batch_size: 8, aids: {contrast_discriminators: true}}
      methods:
        cycada: {judge_steps: 200, judge_batch_size: 24}
        # CycleGAN's weights, so that the two differ only by the labels.
        label-cyclegan:
          {judge_steps: 200, judge_batch_size: 24, gan_weight: 1, identity_weight: 0, label_weight: 1}
      protocols: {classifier: {steps: 1000, batch_size: 64}}
  gpu:
    settings: {translator: {steps: 20000, batch_size: 64}}
