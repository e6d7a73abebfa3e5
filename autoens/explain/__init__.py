"""Why a model predicts what it does: for a table, for one row, and where it is least sure."""
