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
  # An RO-Crate's metadata has an input's value only if it is an output too. An unset optional
  # input would break the export, so the outgroup stays in the jobs' records alone.
  Seed used:
    outputSource: Seed
steps:
  Check:
    tool_id: mlsupertree_check
    tool_version: 0.2.0+galaxy0
    doc: Cleans the trees. Tree n of the later steps is row n of this step's table.
    in:
      trees: Source trees
      advanced|seed: Seed
    state:
      trees: {__class__: ConnectedValue}
      rooted: false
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
      advanced:
        seed: {__class__: ConnectedValue}
      extras: [taxa, sources, similar_names, summary]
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
        auto_root: false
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
      extras: [plot, branches, sources, summary]
      plot_format: png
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
