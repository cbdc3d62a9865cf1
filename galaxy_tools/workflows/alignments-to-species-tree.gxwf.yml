class: GalaxyWorkflow
label: Species tree from alignments
doc: >-
  Estimates a tree from each gene's alignment, and the species tree from those.
license: BSD-3-Clause
release: 0.2.0
creator:
  - class: Organization
    name: The mlsupertree developers
tags:
  - phylogenetics
inputs:
  Alignments:
    type: collection
    collection_type: list
    doc: An alignment of DNA, protein or binary characters for each gene.
    position: {left: 0, top: 0}
  Outgroup:
    type: string
    optional: true
    doc: A taxon to root on, or several with commas. With none, the trees are unrooted.
    position: {left: 0, top: 130}
  Seed:
    type: int
    default: 1
    doc: One seed gives one result.
    position: {left: 0, top: 260}
  Taxa to rename or drop:
    type: data
    optional: true
    doc: A table with an old and a new name in each row, such as Corvus_corvax,Corvus_corax.
    position: {left: 0, top: 390}
outputs:
  Gene trees:
    outputSource: Estimate gene trees/output
  Table of alignments:
    outputSource: Estimate gene trees/table
  Species tree:
    outputSource: Estimate the species tree/output
  Species tree plot:
    outputSource: Estimate the species tree/plot
  Posteriors and concordance factors:
    outputSource: Estimate the species tree/branches
  Species tree summary:
    outputSource: Estimate the species tree/summary
  Report:
    outputSource: Estimate the species tree/report
  # An RO-Crate's metadata has an input's value only if it is an output too. An unset optional
  # input would break the export, so the outgroup stays in the jobs' records alone.
  Seed used:
    outputSource: Seed
report:
  markdown: |
    # Species tree from alignments

    ```galaxy
    history_dataset_display(output="Species tree plot")
    ```

    The report has the warnings, the doubtful branches and a methods paragraph.

    ```galaxy
    history_dataset_link(output="Report", label="Download the report")
    ```
steps:
  Estimate gene trees:
    tool_id: mlsupertree_gene_trees
    tool_version: 0.2.0+galaxy0
    doc: Joins neighbours on log-det distances.
    in:
      alignments: Alignments
      advanced|seed: Seed
    state:
      alignments: {__class__: ConnectedValue}
      method: logdet-nj
      advanced:
        data_type: auto
        full_names: false
        effort: 1.0
        seed: {__class__: ConnectedValue}
      extras: [table]
    out:
      output:
        rename: Gene trees
      table:
        rename: Table of alignments
    position: {left: 300, top: 0}
  Estimate the species tree:
    tool_id: mlsupertree_species_tree
    tool_version: 0.2.0+galaxy0
    doc: Finds the tree that agrees with the most quartets.
    in:
      trees: Estimate gene trees/output
      rooting|outgroup: Outgroup
      search|seed: Seed
      reading|rename: Taxa to rename or drop
    state:
      trees: {__class__: ConnectedValue}
      weighting: auto
      lengths: auto
      rooting:
        outgroup: {__class__: ConnectedValue}
        midpoint: false
        rooted: false
        way: None
      reading:
        weights: null
        min_support: 0.0
        support_field: null
        support_scale: null
        rename: {__class__: ConnectedValue}
        map: null
        taxon_pattern: null
        multi_copy: false
        one_vote_per: study
        burnin: 0.0
        groups: null
        largest_group: false
      uncertainty:
        bootstrap: 0
        bootstrap_effort: 0.25
        ties: false
        max_ties: null
        support: auto
        collapse: 0.0
      search:
        seed: {__class__: ConnectedValue}
        effort: 1.0
        time_limit: null
        runs: 1
        start: null
        constraint: null
      extras: [plot, branches, report, summary]
      plot_format: pdf
      copies: auto
      dating:
        calibrations: null
      classification:
        taxonomy: null
        rank: null
        fold: null
      conflict:
        gene_flow_fdr: 0.05
        clades: null
        strong_support: 75.0
        bar_branches: null
        prune_outliers: false
    out:
      output:
        rename: Species tree
      plot:
        rename: Species tree plot
      branches:
        rename: Posteriors and concordance factors
      summary:
        rename: Species tree summary
      report:
        rename: Report
    position: {left: 600, top: 0}
