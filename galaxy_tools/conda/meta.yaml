# The package that the Galaxy tools require, built from this clone: conda build galaxy_tools/conda
{% set version = "0.2.0" %}

package:
  name: mlsupertree
  version: {{ version }}

source:
  git_url: ../..  # the last commit, without any builds or environments in the clone

build:
  number: 0
  skip: true  # [py<310 or win]
  script: {{ PYTHON }} -m pip install . --no-deps --no-build-isolation --no-cache-dir -vv
  entry_points:
    - mlsupertree = mlsupertree.cli:main
  run_exports:
    - {{ pin_subpackage("mlsupertree", max_pin="x.x") }}

requirements:
  build:
    - {{ compiler("c") }}
    - {{ stdlib("c") }}
  host:
    - python
    - pip
    - cython >=3.1
    - setuptools >=68
  run:
    - python
    - biopython >=1.80
    - charset-normalizer >=3.0
    - click >=8.1
    - dendropy >=4.5
    - fonttools >=4.22
    - jinja2 >=3.0
    - matplotlib-base >=3.6
    - numpy >=1.24
    - pillow >=9.0
    - psutil >=5.9
    - scipy >=1.10
    - tqdm >=4.64
    - xopen >=2.1

test:
  imports:
    - mlsupertree
  source_files:
    - examples/studies.nwk
  commands:
    - mlsupertree --version
    - mlsupertree infer examples/studies.nwk --plot tree.png --report report.html | grep Outgroup

about:
  summary: Maximum-likelihood supertrees, MRP, and species trees from gene trees
  license: BSD-3-Clause
  license_family: BSD
  license_file: LICENSE
