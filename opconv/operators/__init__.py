"""What each operator declares."""
