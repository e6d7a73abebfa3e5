"""The search: a study for each learner, growth of the best members, then a study of the recipe."""
