name: mlsupertree
owner: mlsupertree
description: Maximum-likelihood supertrees, MRP, and species trees from gene trees
long_description: |
  mlsupertree combines phylogenies on overlapping sets of taxa into a maximum-likelihood
  supertree, an MRP supertree or matrix, or a species tree from gene trees. It also checks input
  trees, scores and tests trees from other programs, estimates gene trees, and simulates data.
categories:
  - Phylogenetics
type: unrestricted
auto_tool_repositories:
  name_template: "{{ tool_id }}"
  description_template: "{{ tool_name }}, from the mlsupertree suite"
suite:
  name: suite_mlsupertree
  description: Maximum-likelihood supertrees, MRP, and species trees from gene trees
  type: repository_suite_definition
