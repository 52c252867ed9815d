"""What plugin files register and may do, told from their syntax. None of their code is run here."""
