"""From files to a ``Source`` of raw columns.

``opening`` gives a file's bytes, and ``lines`` its text. Each text format turns its first lines
into a ``Header`` and has a dialect for the rest, which ``rows`` reads into ``cells``.
"""
