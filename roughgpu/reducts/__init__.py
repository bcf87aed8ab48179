"""The searches for reducts. Each is written once, against the ``Backend`` protocol."""
