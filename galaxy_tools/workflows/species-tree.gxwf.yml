class: GalaxyWorkflow
label: Species tree and concordance from gene trees
doc: >-
  Finds the species tree of a collection of gene trees, and measures how many of them agree with
  each of its branches.
license: BSD-3-Clause
release: 0.2.0
creator:
  - class: Organization
    name: The mlsupertree developers
tags:
  - phylogenetics
inputs:
  Gene trees:
    type: collection
    collection_type: list
    doc: A tree for each gene, as IQ-TREE, RAxML or FastTree write it.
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
  Species tree:
    outputSource: Estimate/output
  Species tree plot:
    outputSource: Estimate/plot
  Posteriors and concordance factors:
    outputSource: Estimate/branches
  Species tree summary:
    outputSource: Estimate/summary
  Concordance tree:
    outputSource: Concordance/output
  Concordance plot:
    outputSource: Concordance/plot
  Fit of the gene trees:
    outputSource: Concordance/sources
  Votes of the gene trees:
    outputSource: Concordance/votes
  Report:
    outputSource: Estimate/report
  # An RO-Crate's metadata has an input's value only if it is an output too. An unset optional
  # input would break the export, so the outgroup stays in the jobs' records alone.
  Seed used:
    outputSource: Seed
report:
  markdown: |
    # Species tree

    ```galaxy
    history_dataset_display(output="Species tree plot")
    ```

    The report has the warnings, the doubtful branches and a methods paragraph.

    ```galaxy
    history_dataset_link(output="Report", label="Download the report")
    ```

    ## How well each gene tree fits

    ```galaxy
    history_dataset_as_table(output="Fit of the gene trees", compact=true)
    ```
steps:
  Estimate:
    tool_id: mlsupertree_species_tree
    tool_version: 0.2.0+galaxy0
    doc: Finds the tree that agrees with the most quartets.
    in:
      trees: Gene trees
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
    position: {left: 300, top: 0}
  Concordance:
    tool_id: mlsupertree_score
    tool_version: 0.2.0+galaxy0
    doc: Labels each branch with the share of the decisive gene trees that have it.
    in:
      trees: Gene trees
      tree: Estimate/output
      rooting|outgroup: Outgroup
      reading|rename: Taxa to rename or drop
    state:
      trees: {__class__: ConnectedValue}
      tree: {__class__: ConnectedValue}
      objective:
        criterion: ml
        distance:
          metric: rf
          beta: null
          weighting: none
      keep_lengths: true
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
      extras: [plot, sources, votes]
      plot_format: pdf
      seed: 1
      dating:
        dates: auto
        calibrations: null
      classification:
        taxonomy: null
        rank: null
        fold: null
      uncertainty:
        support: agreement
        collapse: 0.0
      conflict:
        clades: null
        strong_support: 75.0
        bar_branches: null
    out:
      output:
        rename: Concordance tree
      plot:
        rename: Concordance plot
      sources:
        rename: Fit of the gene trees
      votes:
        rename: Votes of the gene trees
    position: {left: 600, top: 0}
