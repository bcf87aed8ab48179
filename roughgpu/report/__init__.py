"""Pages about results and batches, composed of the sections that describe them."""
