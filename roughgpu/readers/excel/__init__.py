"""From a sheet of a workbook to a ``Source``."""
