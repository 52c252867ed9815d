"""Cases beyond one for each combination: the other cells of coverage, alone and in pairs."""
