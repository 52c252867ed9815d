"""The comparison methods of TTK, ATK and msOpST. docs/comparison.md gives their formulas."""
