# Each method's own networks and schedule, with no aids.
notice: Each method follows its own paper's schedule, so their budgets are not equal.
seeds: [0]
image_size: 320x152
dataset_sizes: {synthia: 256x152}
datasets: {bdd100k: {split: paper}}

translator:
  steps: null
  batch_size: null
methods: {}

protocols:
  yolo:
    network: yolov8m
    steps: 40000
    batch_size: 64
    drop_at: 0.9
    jitter: 0.2
    min_box: 6
    recall_points: 11
  faster-rcnn:
    backbone: vgg16
    pretrained: true
    steps: 70000
    batch_size: 1
    optimizer: sgd
    learning_rate: 0.001
    weight_decay: 0.0005
    drop_at: 0.714
    sampled_share: 0.286  # the last stage, at 1e-4
    min_box: 6
    anchor_sizes: [16, 32, 64, 128]
    proposals: 300
    recall_points: 11
  fcn:
    backbone: vgg16
    pretrained: true
    input_size: 600
    steps: 100000
    batch_size: 1
    optimizer: sgd
    learning_rate: 0.00036
    weight_decay: 0.0005
    drop_at: 0.9
  classifier: {steps: 10000, batch_size: 128, learning_rate: 0.003, jitter: 0.2, width: 32, crop_size: 32, min_box: 10}
  diversity: {backbone: alex}
