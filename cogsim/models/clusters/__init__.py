"""Models of clustering and categorisation: prototypes, exemplars, networks, density estimates and the CRP mixture.

Start from a model's own file, which says where its equations are: prototype.py, exemplar.py, alcove.py, sustain.py,
density.py or mixture.py.
"""
