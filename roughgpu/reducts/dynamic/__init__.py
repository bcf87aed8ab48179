"""Dynamic reducts: those that stay reducts over many samples of the rows.

After Yizhou Chen and Jiayang Wang, "Optimization Analysis on Dynamic Reduction Algorithm".
"""
