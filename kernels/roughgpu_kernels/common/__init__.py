"""The plans and data layouts that several backends share."""
