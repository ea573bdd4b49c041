"""The matrix grammar, which finds what mix of low rank, clusters, binary features and random walks a matrix has.

The model assumes that the matrix is generated from a Gaussian matrix G by repeatedly applying the rules

    G → GG + G,   MG + G,   BG + G,   CG + G,   or the last three transposed.

M assigns each row to one cluster, B gives each row binary features, and C is a cumulative sum. A greedy search scores
each structure by the predictive log density of held-out rows and columns. Unlike in the paper, the factors are point
estimates.

Source: Grosse, Salakhutdinov, Freeman & Tenenbaum (2012). The grammar is in structures.py, and the search is in
search.py. fitting.py fits one structure, and predictive.py scores it. The views are in views.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.grammar import views
from cogsim.models.grammar.search import GrammarParams, GrammarSearch

MATRIX_GRAMMAR = Model(
    name="matrix-grammar",
    title="Matrix grammar",
    family="Discovering structure",
    about="Finds which mix of low rank, clusters, binary features and random walks a matrix has.",
    assumes="A Gaussian matrix could be rewritten as a product of a Gaussian factor with another, with clusters, with "
    "binary features or with a cumulative sum, plus noise. Factors were point estimates.",
    citation="Grosse, Salakhutdinov, Freeman & Tenenbaum (2012), Uncertainty in Artificial Intelligence 28",
    stimuli="cells",
    params=GrammarParams,
    build=GrammarSearch,
    views=(
        ModelView("factors", "The matrix as its factors", views.factors_figure),
        ModelView("tree", "Structures tried", views.search_tree_figure),
        ModelView("data", "The data, sorted", views.sorted_data_figure),
        ModelView("levels", "Gain by level", views.gain_by_level_figure),
    ),
)
