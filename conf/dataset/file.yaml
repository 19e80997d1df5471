# Your own graph. docs/input.md has the formats and the rules.
name: file
edges: null  # a file, a folder of the parts of one table, or a list of separate graphs
features: null  # a table with a column of node ids, or a .npy or .npz array for ids 0 to n-1
labels: null  # likewise; used only for scores
label: null  # the column of classes, in the labels or else in the features
directed: false
weight: null  # a column's name, or its number from 1; false ignores weights
source: null  # the endpoint columns, where the table leaves them unclear
target: null
bipartite: null  # true if sources and targets are two kinds of node, so user 1 is not item 1
format: null  # edges, matrix, adjacency, edge_index, metis, ..., where the file does not show it
separator: null  # comma, semicolon, tab, space, or the text itself
header: null  # true or false, where the first row could be either
sheet: null  # of a workbook that has several
encoding: utf-8
