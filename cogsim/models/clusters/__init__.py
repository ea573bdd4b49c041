"""Models of clustering and categorisation: prototypes, exemplars, density estimates and the CRP mixture.

Start from a model's own file, which says where its equations are: prototype.py, exemplar.py, density.py or mixture.py.
"""
