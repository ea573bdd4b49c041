"""The priors and likelihoods that models are built from, in Python. Their inner loops are in cogsim/compiled/.

Each has its parameters and its formulas, and says which algorithms it works with.
"""
