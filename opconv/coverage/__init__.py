"""What the cases cover of what their operators declare, and cases that close the gaps."""
