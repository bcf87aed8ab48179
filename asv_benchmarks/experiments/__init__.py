"""Scripts that measure beside peers, or rerun the papers. asv does not run them."""
