tables:
  table:
    target: owner
gate:
  utility: 50.0
synthesizer: trees
training:
  algorithm: trees
  epochs: null
  batch_size: null
  seconds: 2.71
  gpu: false
sample_size: 10000
retrain:
  algorithms:
  - name: trees
    options:
      min_leaf: 20
