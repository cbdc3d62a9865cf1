class: GalaxyWorkflow
label: Dated supertree from studies and a taxonomy
doc: >-
  Joins source trees into one dated tree with named clades. The ages come from the dated source
  trees and any calibrations, and the taxonomy decides what the studies leave open.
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
    doc: A tree from each study. Some must be dated, unless there are calibrations.
    position: {left: 0, top: 0}
  Taxonomy:
    type: data
    doc: A table of ranks or of lineages, or a tree with named clades.
    position: {left: 0, top: 130}
  Calibrations:
    type: data
    optional: true
    doc: A table of clades with their ages, or their least and greatest ages.
    position: {left: 0, top: 260}
  Taxa to rename or drop:
    type: data
    optional: true
    doc: A table with an old and a new name in each row, such as Corvus_corvax,Corvus_corax.
    position: {left: 0, top: 390}
  Outgroup:
    type: string
    optional: true
    doc: A taxon to root on, or several with commas. With none, the dated trees give the root.
    position: {left: 0, top: 520}
  Add all species:
    type: boolean
    default: false
    doc: Also add the species that only the taxonomy has.
    position: {left: 0, top: 650}
  Seed:
    type: int
    default: 1
    doc: One seed gives one result.
    position: {left: 0, top: 780}
outputs:
  Dated supertree:
    outputSource: Infer/output
  Tree with named clades:
    outputSource: Infer/named_tree
  Ages:
    outputSource: Infer/ages
  Broken taxa:
    outputSource: Infer/broken_taxa
  Taxa and their sources:
    outputSource: Infer/placements
  Plot over time:
    outputSource: Infer/phylogram
  Report:
    outputSource: Infer/report
  Summary:
    outputSource: Infer/summary
  # An RO-Crate's metadata has an input's value only if it is an output too. An unset optional
  # input would break the export, so the outgroup stays in the jobs' records alone.
  Seed used:
    outputSource: Seed
report:
  markdown: |
    # Dated supertree

    ```galaxy
    history_dataset_display(output="Plot over time")
    ```

    The report has the warnings, the doubtful branches and a methods paragraph.

    ```galaxy
    history_dataset_link(output="Report", label="Download the report")
    ```

    ## Groups of the taxonomy that are no clade

    ```galaxy
    history_dataset_as_table(output="Broken taxa", compact=true)
    ```
steps:
  Infer:
    tool_id: mlsupertree_infer
    tool_version: 0.2.0+galaxy0
    doc: Finds the supertree, dates it, and names its clades.
    in:
      trees: Source trees
      rooting|outgroup: Outgroup
      reading|rename: Taxa to rename or drop
      classification|taxonomy: Taxonomy
      classification|complete: Add all species
      dating|calibrations: Calibrations
      search|seed: Seed
    state:
      trees: {__class__: ConnectedValue}
      rooting:
        outgroup: {__class__: ConnectedValue}
        midpoint: false
        rooted: false
        way: None
      reading:
        rename: {__class__: ConnectedValue}
        weights: null
        groups: null
        ranked: false
        one_vote_per: study
        burnin: 0.0
        min_support: 0.0
        support_field: null
        support_scale: null
        map: null
        taxon_pattern: null
        multi_copy: false
        largest_group: false
      classification:
        taxonomy: {__class__: ConnectedValue}
        complete: {__class__: ConnectedValue}
        rank: null
        fold: null
      dating:
        calibrations: {__class__: ConnectedValue}
        dates: auto
      search:
        seed: {__class__: ConnectedValue}
        effort: 1.0
        time_limit: null
        runs: 1
        start: null
        constraint: null
      extras: [named_tree, ages, broken_taxa, placements, phylogram, report, summary]
      plot_format: pdf
      objective:
        criterion: ml
        distance:
          metric: rf
          beta: null
          exact_likelihood: false
          weighting: none
      uncertainty:
        bootstrap: 0
        bootstrap_effort: 0.25
        ties: false
        max_ties: null
        consensus_method: strict
        support: auto
        collapse: 0.0
        num_samples: 0
      conflict:
        clades: null
        strong_support: 75.0
        bar_branches: null
        prune_outliers: false
    out:
      output:
        rename: Dated supertree
      named_tree:
        rename: Tree with named clades
      ages:
        rename: Ages
      broken_taxa:
        rename: Broken taxa
      placements:
        rename: Taxa and their sources
      phylogram:
        rename: Plot over time
      report:
        rename: Report
      summary:
        rename: Summary
    position: {left: 400, top: 0}
