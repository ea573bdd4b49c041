"""Models of function learning, which learn how a quantity y depends on one or more inputs x."""
