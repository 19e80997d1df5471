# Your own graph. docs/input.md has the formats and the rules.
name: file
edges: null  # an edge list, or a Parquet, Matrix Market, GraphML, GML, Pajek or .npz file
features: null  # a table with a column of node ids, or a .npy or .npz array for ids 0 to n-1
labels: null  # likewise; used only for scores
label: null  # the column of classes, in the labels or else in the features
directed: false
weight: null  # a column's name, or its number from 1; false ignores weights
source: null  # the endpoint columns, where the header leaves them unclear
target: null
header: null  # true or false, where the first row could be either
encoding: utf-8
