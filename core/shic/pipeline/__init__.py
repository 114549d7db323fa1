"""From priors to features to a trained model."""
