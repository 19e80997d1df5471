# The default model. docs/settings.md explains each setting.
defaults: [roles, _self_]

encoder: multiview
structure: true
features: auto
neighbours: both
feature_scaling: balanced
reduce_to: 128
start: smoothing
hidden: 16
layers: 2
aggregator: sum
scale_views: true
skip: true
affinity_floor: 4.0
own_share: 0.16
structure_share: 0.07
smoothing: auto
scale: 3.0
window: 1
negatives: 4
temperature: 0.05
margin: 0.4
hidden_edges: 0.3
learning_rate: 0.0011
max_steps: 30
tolerance: 0.002
batches: auto
fanout: 20
