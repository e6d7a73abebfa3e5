"""Tables: reading them, typing their columns, and cutting them into folds and views."""
