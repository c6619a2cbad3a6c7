"""Links to other astronomical tools. Nothing here acts until the user asks."""
