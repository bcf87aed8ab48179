"""From a text file to a ``Source``.

``detect`` tells the formats apart. Each turns its first lines into a ``Header``, and has a dialect
for the rest, which ``rows`` reads into a ``column_store``.
"""
