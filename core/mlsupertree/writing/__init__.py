"""Results as files: Newick, tables, summaries, matrices and pictures."""
