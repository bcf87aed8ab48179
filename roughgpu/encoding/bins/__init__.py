"""Where to cut columns of numbers: by quantiles, width, entropy or discernibility."""
