"""One tree from many: supertrees, and species trees from gene trees."""
