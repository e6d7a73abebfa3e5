"""What the user sees: progress, the closing summary and the report."""
