"""The settings, operators and case files that a command works on, today or at the base of a change."""
