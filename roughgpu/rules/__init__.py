"""Decision rules: inducing them, applying them to new rows, and storing them."""
