"""The figures of the models of clustering and categorisation."""
