# The C library that stdlib("c") stands for. Bioconda has its own, and needs only meta.yaml.
c_stdlib:
  - sysroot  # [linux]
  - macosx_deployment_target  # [osx]
c_stdlib_version:
  - "2.17"  # [linux]
  - "11.0"  # [osx]
