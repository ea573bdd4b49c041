"""The category hierarchy, which groups categories into superclasses so as to learn new ones from few examples."""
