- doc: Five trees give their only optimum, renamed and rooted as asked.
  job:
    Source trees:
      class: Collection
      collection_type: list
      elements:
        - class: File
          identifier: COI
          path: test-data/inputs/dir_one_per_file/locus1.treefile
          filetype: txt
        - class: File
          identifier: rbcL
          path: test-data/inputs/dir_one_per_file/locus2.treefile
          filetype: txt
        - class: File
          identifier: matK
          path: test-data/inputs/dir_one_per_file/locus3.treefile
          filetype: txt
        - class: File
          identifier: ITS
          path: test-data/inputs/dir_one_per_file/locus4.treefile
          filetype: txt
        - class: File
          identifier: cytb
          path: test-data/inputs/dir_one_per_file/locus5.treefile
          filetype: txt
    Outgroup: Hurvin_longa
    Taxa to rename or drop:
      class: File
      path: test-data/wrappers/new_names.csv
      filetype: txt
    Seed: 3
  outputs:
    Overlap of the source trees:
      asserts:
        - that: has_text_matching
          expression: '\nrbcL\t7\t'
    Supertree:
      asserts:
        - that: has_text
          text: '(Avora_prima,Belmix_minor)'
        - that: has_text
          text: ',Hurvin_longa);'
    Fit of the source trees:
      asserts:
        - that: has_text_matching
          expression: '\nrbcL\t7\t'
    Report:
      asserts:
        - that: has_text
          text: 'Golpa_minima'
    Supertree summary:
      asserts:
        - that: has_text
          text: '"score": 4.0'
        - that: has_text
          text: '"seed": 3'
    MRP matrix:
      asserts:
        - that: has_text_matching
          expression: '(?i)nchar=19'
