"""What an operator's definition, headers and documents declare, and where those files lie."""
