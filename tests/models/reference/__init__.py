"""The models written again without cogsim's arithmetic: exact answers, and the worlds of Geweke's test."""
