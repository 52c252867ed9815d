"""What computes a case's expected outputs."""
