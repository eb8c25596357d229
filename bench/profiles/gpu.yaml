# Full-size networks, equal steps for every method, and ImageNet weights for VGG-16.
seeds: [0, 1, 2]
image_size: 640x360

translator:
  steps: 50000
  batch_size: 4
  crop: 256x256
  aids:
    identity_steps: 500
    parser_steps: 2000
    average_decay: 0.999
methods: {}

protocols:
  yolo: {network: yolov8s, steps: 10000, batch_size: 16, learning_rate: 0.002, jitter: 0.3, min_box: 10, sampled_share: 0.3}
  faster-rcnn:
    sampled_share: 0.3
    backbone: vgg16
    pretrained: true
    steps: 6000
    batch_size: 8
    optimizer: sgd
    learning_rate: 0.005
    weight_decay: 0.0005
    jitter: 0.2
    min_box: 10
    anchor_sizes: [16, 32, 64, 128, 256]
    proposals: 128
  fcn:
    sampled_share: 0.3
    backbone: vgg16
    pretrained: true
    steps: 6000
    batch_size: 8
    optimizer: sgd
    learning_rate: 0.003
    weight_decay: 0.0005
    jitter: 0.2
  classifier: {steps: 5000, batch_size: 128, learning_rate: 0.003, jitter: 0.2, width: 32, crop_size: 48, min_box: 16, sampled_share: 0.3}
