"""The figures of the models of structural form and induction."""
