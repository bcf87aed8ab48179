"""Significant reducts: the attributes that say something about the class which the others do not.

``method`` runs a ``selection``, which adds and deletes attributes as a ``judge`` advises, and
``scans`` for those that only matter together. ``worth`` then orders them. The ``evidence`` comes
from the blocks of the kept attributes, and from the ``leaves`` of ``trees`` on them.
"""
