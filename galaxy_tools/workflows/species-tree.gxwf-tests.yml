- doc: The one gene that opposes a branch is named.
  job:
    Gene trees:
      class: Collection
      collection_type: list
      elements:
        - class: File
          identifier: COI
          path: test-data/inputs/dir_one_per_file/locus1.treefile
          filetype: nhx
        - class: File
          identifier: rbcL
          path: test-data/inputs/dir_one_per_file/locus2.treefile
          filetype: nhx
        - class: File
          identifier: matK
          path: test-data/inputs/dir_one_per_file/locus3.treefile
          filetype: nhx
        - class: File
          identifier: ITS
          path: test-data/inputs/dir_one_per_file/locus4.treefile
          filetype: nhx
        - class: File
          identifier: cytb
          path: test-data/inputs/dir_one_per_file/locus5.treefile
          filetype: nhx
    Taxa to rename or drop:
      class: File
      path: test-data/wrappers/new_names.csv
      filetype: txt
    Seed: 1
  outputs:
    Species tree:
      asserts:
        - that: has_text_matching
          expression: '^\(Avora_prima[:0-9.]*,Belmix_minor[:0-9.]*,\(Corvel_rubra'
    Posteriors and concordance factors:
      asserts:
        - that: has_n_lines
          n: 6
        - that: has_text
          text: 'gCF'
    Concordance tree:
      asserts:
        - that: has_text_matching
          expression: '\)0\.66'
        - that: has_text
          text: 'Golpa_minima'
    Votes of the gene trees:
      asserts:
        - that: has_text_matching
          expression: '\tCOI\trival'
