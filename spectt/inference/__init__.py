"""Model bundles, temperatures, probabilities and flags."""
