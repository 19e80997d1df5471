# The paper's equations as printed, but for four repairs without which they cannot run: the sign in
# Eq. 5, distinct anchors, the cap on words, and RecoverKL for Eq. 2.
defaults: [paper, _self_]

cooccurrence: presence
inference: pinv
aggregator: mean
feature_scaling: none
scale_views: false
skip: false
temperature: null
scale: 1.0
