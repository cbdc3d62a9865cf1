class: GalaxyWorkflow
label: Supertree and MRP matrix from source trees
doc: >-
  Checks the overlap and the names of source trees, then finds their maximum-likelihood supertree
  and exports their MRP matrix.
license: BSD-3-Clause
release: 0.2.0
creator:
  - class: Organization
    name: The mlsupertree developers
tags:
  - phylogenetics
inputs:
  Source trees:
    type: collection
    collection_type: list
    doc: A tree from each study, on overlapping sets of taxa.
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
  Cleaned trees:
    outputSource: Check/output
  Taxa:
    outputSource: Check/taxa
  Overlap of the source trees:
    outputSource: Check/sources
  Similar names:
    outputSource: Check/similar_names
  Check summary:
    outputSource: Check/summary
  Supertree:
    outputSource: Infer/output
  Supertree plot:
    outputSource: Infer/plot
  Support of the branches:
    outputSource: Infer/branches
  Fit of the source trees:
    outputSource: Infer/sources
  Supertree summary:
    outputSource: Infer/summary
  MRP matrix:
    outputSource: Export/output
  Names in the matrix:
    outputSource: Export/name_table
  Columns of the matrix:
    outputSource: Export/columns
  Report of the check:
    outputSource: Check/report
  Report:
    outputSource: Infer/report
  # An RO-Crate's metadata has an input's value only if it is an output too. An unset optional
  # input would break the export, so the outgroup stays in the jobs' records alone.
  Seed used:
    outputSource: Seed
report:
  markdown: |
    # Supertree

    ## The source trees

    If two names below are one taxon, run the workflow again with a table of taxa to rename.

    ```galaxy
    history_dataset_as_table(output="Similar names", compact=true)
    ```

    ```galaxy
    history_dataset_link(output="Report of the check", label="Download the report of the check")
    ```

    ## The supertree

    ```galaxy
    history_dataset_display(output="Supertree plot")
    ```

    The report has the warnings, the doubtful branches and a methods paragraph.

    ```galaxy
    history_dataset_link(output="Report", label="Download the report")
    ```
steps:
  Check:
    tool_id: mlsupertree_check
    tool_version: 0.2.0+galaxy0
    doc: Renames the taxa, and measures how well the trees overlap.
    in:
      trees: Source trees
      advanced|seed: Seed
      reading|rename: Taxa to rename or drop
    state:
      trees: {__class__: ConnectedValue}
      rooted: false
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
      advanced:
        seed: {__class__: ConnectedValue}
      extras: [taxa, sources, similar_names, report, summary]
      conflict:
        prune_outliers: false
    out:
      output:
        rename: Cleaned trees
      taxa:
        rename: Taxa
      sources:
        rename: Overlap of the source trees
      similar_names:
        rename: Similar names
      summary:
        rename: Check summary
      report:
        rename: Report of the check
    position: {left: 300, top: 0}
  Infer:
    tool_id: mlsupertree_infer
    tool_version: 0.2.0+galaxy0
    doc: Finds the tree with the least summed Robinson-Foulds distance.
    in:
      trees: Check/output
      rooting|outgroup: Outgroup
      search|seed: Seed
    state:
      trees: {__class__: ConnectedValue}
      objective:
        criterion: ml
        distance:
          metric: rf
          beta: null
          exact_likelihood: false
          weighting: none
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
        rename: null
        map: null
        taxon_pattern: null
        multi_copy: false
        one_vote_per: study
        burnin: 0.0
        groups: null
        largest_group: false
        ranked: false
      uncertainty:
        bootstrap: 0
        bootstrap_effort: 0.25
        ties: false
        max_ties: null
        consensus_method: strict
        support: auto
        collapse: 0.0
        num_samples: 0
      search:
        seed: {__class__: ConnectedValue}
        effort: 1.0
        time_limit: null
        runs: 1
        start: null
        constraint: null
      extras: [plot, branches, sources, report, summary]
      plot_format: pdf
      dating:
        dates: auto
        calibrations: null
      classification:
        taxonomy: null
        rank: null
        complete: false
        fold: null
      conflict:
        clades: null
        strong_support: 75.0
        bar_branches: null
        prune_outliers: false
    out:
      output:
        rename: Supertree
      plot:
        rename: Supertree plot
      branches:
        rename: Support of the branches
      sources:
        rename: Fit of the source trees
      summary:
        rename: Supertree summary
      report:
        rename: Report
    position: {left: 600, top: 0}
  Export:
    tool_id: mlsupertree_mrp_matrix
    tool_version: 0.2.0+galaxy0
    doc: Writes the matrix for PAUP* and other programs.
    in:
      trees: Check/output
    state:
      trees: {__class__: ConnectedValue}
      format: nexus
      rooted: false
      matrix:
        coding: baum-ragan
        support_weights: false
        repeat_columns: false
        plain_names: false
      reading:
        weights: null
        min_support: 0.0
        support_field: null
        support_scale: null
        rename: null
        map: null
        taxon_pattern: null
        multi_copy: false
        one_vote_per: study
        burnin: 0.0
        groups: null
        largest_group: false
      extras: [columns]
    out:
      output:
        rename: MRP matrix
      name_table:
        rename: Names in the matrix
      columns:
        rename: Columns of the matrix
    position: {left: 600, top: 650}
