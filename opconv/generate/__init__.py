"""New cases for the declared combinations that no case hits. docs/fill.md gives the rules."""
