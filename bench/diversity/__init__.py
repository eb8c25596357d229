"""The `diversity` protocol: how much the translations of one image differ under different z."""
