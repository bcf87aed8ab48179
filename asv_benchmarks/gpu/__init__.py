"""What ``make gpu-check`` runs on a machine with a GPU, and what makes its results into a table."""
