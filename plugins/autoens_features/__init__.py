"""Generated and rescaled columns, which several learners offer as searched options."""
