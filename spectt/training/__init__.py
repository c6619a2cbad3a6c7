"""Libraries, the simulator, fitting and evaluation."""
