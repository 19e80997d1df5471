# Roles and a structural embedding, with no network. docs/settings.md explains each setting.
K: auto
dim: 64
num_walks: 100
length: 10
words: rooted
word_length: 4
degree_share: 0.5
max_words: 512
cooccurrence: frequencies
anchors: hull
refine_steps: 100
inference: em
