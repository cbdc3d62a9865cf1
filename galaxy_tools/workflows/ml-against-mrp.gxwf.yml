class: GalaxyWorkflow
label: ML supertree against MRP supertree
doc: >-
  Finds the maximum-likelihood and the MRP supertree of one set of trees, scores each under the
  other's criterion, and tests whether they differ in fit.
license: BSD-3-Clause
release: 0.2.0
creator:
  - class: Organization
    name: The mlsupertree developers
tags:
  - phylogenetics
inputs:
  Source trees:
    type: data
    doc: One dataset that holds all the trees.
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
  ML supertree:
    outputSource: ML/output
  ML plot:
    outputSource: ML/plot
  ML summary:
    outputSource: ML/summary
  MRP supertree:
    outputSource: MRP/output
  MRP plot:
    outputSource: MRP/plot
  MRP summary:
    outputSource: MRP/summary
  MRP score of the ML supertree:
    outputSource: Score ML by MRP/summary
  ML score of the MRP supertree:
    outputSource: Score MRP by ML/summary
  Tests of the two supertrees:
    outputSource: Compare/output
  Scores of the source trees:
    outputSource: Compare/scores
  ML report:
    outputSource: ML/report
  MRP report:
    outputSource: MRP/report
  # An RO-Crate's metadata has an input's value only if it is an output too. An unset optional
  # input would break the export, so the outgroup stays in the jobs' records alone.
  Seed used:
    outputSource: Seed
report:
  markdown: |
    # ML against MRP

    ## Do the two supertrees differ in fit?

    ```galaxy
    history_dataset_as_table(output="Tests of the two supertrees", compact=true)
    ```

    ## The ML supertree

    ```galaxy
    history_dataset_display(output="ML plot")
    ```

    ```galaxy
    history_dataset_link(output="ML report", label="Download the ML report")
    ```

    ## The MRP supertree

    ```galaxy
    history_dataset_display(output="MRP plot")
    ```

    ```galaxy
    history_dataset_link(output="MRP report", label="Download the MRP report")
    ```
steps:
  ML:
    tool_id: mlsupertree_infer
    tool_version: 0.2.0+galaxy0
    doc: Finds the tree with the least summed Robinson-Foulds distance.
    in:
      trees: Source trees
      rooting|outgroup: Outgroup
      search|seed: Seed
      reading|rename: Taxa to rename or drop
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
        rename: {__class__: ConnectedValue}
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
      extras: [plot, report, summary]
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
        rename: ML supertree
      plot:
        rename: ML plot
      summary:
        rename: ML summary
      report:
        rename: ML report
    position: {left: 300, top: 0}
  MRP:
    tool_id: mlsupertree_infer
    tool_version: 0.2.0+galaxy0
    doc: Finds the most parsimonious tree of the splits.
    in:
      trees: Source trees
      rooting|outgroup: Outgroup
      search|seed: Seed
      reading|rename: Taxa to rename or drop
    state:
      trees: {__class__: ConnectedValue}
      objective:
        criterion: mrp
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
        rename: {__class__: ConnectedValue}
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
      extras: [plot, report, summary]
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
        rename: MRP supertree
      plot:
        rename: MRP plot
      summary:
        rename: MRP summary
      report:
        rename: MRP report
    position: {left: 300, top: 650}
  Score ML by MRP:
    tool_id: mlsupertree_score
    tool_version: 0.2.0+galaxy0
    doc: Gives the parsimony length of the ML supertree.
    in:
      trees: Source trees
      tree: ML/output
      rooting|outgroup: Outgroup
      reading|rename: Taxa to rename or drop
    state:
      trees: {__class__: ConnectedValue}
      tree: {__class__: ConnectedValue}
      objective:
        criterion: mrp
        weighting: none
      keep_lengths: false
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
      extras: [summary]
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
        support: auto
        collapse: 0.0
      conflict:
        clades: null
        strong_support: 75.0
        bar_branches: null
    out:
      summary:
        rename: MRP score of the ML supertree
    position: {left: 600, top: 0}
  Score MRP by ML:
    tool_id: mlsupertree_score
    tool_version: 0.2.0+galaxy0
    doc: Gives the summed distance of the MRP supertree.
    in:
      trees: Source trees
      tree: MRP/output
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
      keep_lengths: false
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
      extras: [summary]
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
        support: auto
        collapse: 0.0
      conflict:
        clades: null
        strong_support: 75.0
        bar_branches: null
    out:
      summary:
        rename: ML score of the MRP supertree
    position: {left: 600, top: 650}
  Compare:
    tool_id: mlsupertree_compare
    tool_version: 0.2.0+galaxy0
    doc: Tests the two trees by their exact likelihood, which is closer to the criterion of the first.
    in:
      trees: Source trees
      candidates:
        source: [ML/output, MRP/output]
      search|seed: Seed
      reading|rename: Taxa to rename or drop
    state:
      trees: {__class__: ConnectedValue}
      candidates: {__class__: ConnectedValue}
      clade: null
      objective:
        criterion: ml
        distance:
          metric: rf
          beta: null
          weighting: none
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
      search:
        seed: {__class__: ConnectedValue}
        effort: 1.0
        time_limit: null
        resamples: 10000
      extras: [scores]
    out:
      output:
        rename: Tests of the two supertrees
      scores:
        rename: Scores of the source trees
    position: {left: 600, top: 1300}
