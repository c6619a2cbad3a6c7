"""Training and evaluating the paper's two models."""
