"""What each operator declares: `catalog` finds it, `signature` holds it, `binding` applies it to a case."""
