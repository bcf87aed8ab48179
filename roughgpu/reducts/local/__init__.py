"""Local reducts: the minimal sets of attributes that tell one row from the other classes."""
