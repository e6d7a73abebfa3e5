"""Generated and rescaled columns, which `lightgbm`, `mlp` and `kernel` offer as searched options."""
