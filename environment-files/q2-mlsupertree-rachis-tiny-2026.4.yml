channels:
  - https://packages.qiime2.org/qiime2/2026.4/tiny/released
  - conda-forge
  - bioconda
dependencies:
  - rachis-tiny
  - c-compiler
  - pip
  - pip:
      - ..  # this checkout: conda runs pip in the folder of this file
