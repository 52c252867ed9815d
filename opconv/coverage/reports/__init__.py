"""One measure, written for a terminal, a program, a pull request or a browser."""
