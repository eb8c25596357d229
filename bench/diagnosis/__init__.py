"""Why a method wins or loses: what its translations do to objects, and how real they look."""
