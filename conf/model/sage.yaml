# GraphSAGE on DGL's SAGEConv, trained with Eq. 5. It has no roles.
encoder: sage
structure: false
dim: 64
features: auto
neighbours: out
feature_scaling: balanced
reduce_to: null
start: random
hidden: 100
layers: 2
own_share: 0.0
smoothing: 0
scale: 3.0

length: 10
window: 5
negatives: 8
temperature: 1.0
margin: 0.0
hidden_edges: 0.0
learning_rate: 0.005
max_steps: 1000
tolerance: 0.002
batches: auto
fanout: 20
