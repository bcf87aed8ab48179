"""From a file, frame or array to a ``Source`` of raw columns."""
