- doc: Both criteria give the one optimum, and so each other's scores.
  job:
    Source trees:
      class: File
      path: test-data/inputs/base.nwk
    Taxa to rename or drop:
      class: File
      path: test-data/wrappers/new_names.csv
      filetype: txt
    Seed: 1
  outputs:
    ML supertree:
      asserts:
        - that: has_text
          text: '(Avora_prima,Belmix_minor,(Corvel_rubra,'
    MRP report:
      asserts:
        - that: has_text
          text: 'Golpa_minima'
    MRP summary:
      asserts:
        - that: has_text
          text: '"score": 21.0'
    MRP score of the ML supertree:
      asserts:
        - that: has_text
          text: '"score": 21.0'
    ML score of the MRP supertree:
      asserts:
        - that: has_text
          text: '"score": 4.0'
    Tests of the two supertrees:
      asserts:
        - that: has_text_matching
          expression: '\nML supertree\t.*\t0\t0\t1\nMRP supertree\t'
