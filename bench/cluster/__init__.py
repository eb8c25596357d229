"""The Ray executor. Import `placement` and `executor` only once `connection` has set Ray up."""
