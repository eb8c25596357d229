"""The output folder and its stage store, with the fingerprints that name what is stored."""
