"""From the raw columns of a file, frame or array to integer codes.

``build`` takes a ``Source`` through three stages: ``roles`` says what each column is for,
``kinds`` whether it holds numbers, dates or words, and ``encoding`` gives each cell its code.
"""
