"""Result records and everything drawn from them. Nothing here imports torch."""
