defaults:
  - dataset: ring
  - model: graphstone
  - _self_

eval: paper  # paper, public, inductive, links or none
seed: 0
threads: null  # every core
device: auto  # auto, cpu or cuda
load: null  # a saved model to apply, in place of fitting one
since: null  # an earlier run's folder: apply its model, and write what changed
nodes: null  # [a,b]: explain these nodes in the report
export: null  # graphml or gexf: also write the graph with its roles
out: null  # a dated folder in outputs/; each job of a sweep gets a subfolder

hydra:
  help:
    template: |
      graphstone: structural roles and node embeddings.

        python -m stone.run dataset=pubmed model.K=5
        python -m stone.run dataset=file dataset.edges=calls.csv model=roles out=runs/may
        python -m stone.run dataset=file dataset.edges=june.csv since=runs/may
        python -m stone.run -m dataset=cora model.K=3,5,10
        python -m stone.run --config-dir runs/may

      Choose with group=option:

      $APP_CONFIG_GROUPS
      Change any setting with key=value (docs/settings.md explains them):

      $CONFIG
