"""From one side of a clause to a formula in the problem's own symbols."""
