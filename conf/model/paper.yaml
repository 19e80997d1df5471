# The paper's model, with only the repairs that docs/method.md lists.
defaults: [graphstone, _self_]

K: 5
num_walks: 100
length: 10
words: patterns
word_length: null
degree_share: 0.0
max_words: 512
cooccurrence: pairs
anchors: nmf
refine_steps: 0
inference: em

neighbours: out
feature_scaling: rows
reduce_to: null
start: random
hidden: 100
affinity_floor: null
own_share: 0.0
structure_share: 0.0
smoothing: 0
scale: 3.0

window: 5
negatives: 8
temperature: 0.7
margin: 0.0
hidden_edges: 0.0
learning_rate: 0.005
max_steps: 1000
