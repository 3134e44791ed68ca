"""A trained model, and the bundle that stores it."""
