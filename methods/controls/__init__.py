"""The rows that a GAN must beat, and the one that it aims for. None of them is trained."""
