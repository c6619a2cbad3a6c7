"""What the window knows and does, with no Qt. Widgets observe these models and call them."""
