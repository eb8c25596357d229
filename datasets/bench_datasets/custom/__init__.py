"""The user's own data, as the dataset `custom`."""
