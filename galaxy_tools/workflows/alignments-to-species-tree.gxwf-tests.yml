- doc: Three alignments give the tree that they were simulated on.
  job:
    Alignments:
      class: Collection
      collection_type: list
      elements:
        - class: File
          identifier: gene1
          path: test-data/wrappers/gene1.fasta
          filetype: fasta
        - class: File
          identifier: gene2
          path: test-data/wrappers/gene2.fasta
          filetype: fasta
        - class: File
          identifier: gene3
          path: test-data/wrappers/gene3.fasta
          filetype: fasta
    Outgroup: Golpa_parva,Hurvin_longa
    Seed: 1
  outputs:
    Gene trees:
      asserts:
        - that: has_n_lines
          n: 3
    Table of alignments:
      asserts:
        - that: has_text_matching
          expression: '\ngene3\tdna\t8\t300\t'
    Report:
      asserts:
        - that: has_text
          text: 'gene3'
    Species tree:
      asserts:
        - that: has_text_matching
          expression: '^\(\(\(\(\(Avora_prima:[0-9.]+,Belmix_minor:[^(]*Corvel_rubra[^(]*Dunmar_alba[^(]*\(Eskil_major[^(]*Fenwa_nigra[^(]*\(Golpa_parva'
