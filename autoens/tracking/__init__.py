"""Everything to do with MLflow."""
